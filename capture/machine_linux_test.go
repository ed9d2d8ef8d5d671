package capture

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/capture/internal/kfd"
	"github.com/attkit/attkit/internal/testkit/simgpu"
)

func twoGPUs(t testing.TB) *machine {
	sysroot, err := simgpu.Install(t.TempDir(), simgpu.Config{Target: "gfx90a", GPUs: 2})
	require.NoError(t, err)
	return newMachine([]string{sysroot})
}

func TestDeviceAccess(t *testing.T) {
	for _, c := range []struct {
		denied string
		err    syscall.Errno
		usable int
		says   string
	}{
		{"kfd", syscall.ENOENT, 0, "--device /dev/kfd"},
		{"kfd", syscall.EPERM, 0, "cgroup"},
		{"kfd", syscall.EACCES, 0, "this user may not open /dev/kfd"},
		{"renderD129", syscall.EACCES, 0, "this user may not open /dev/dri/renderD129"},
		{"renderD", syscall.ENOENT, 0, "/dev/dri/renderD128 does not exist"},
		{"renderD129", syscall.ENOENT, 1, ""},
		{"renderD128", syscall.EPERM, 1, ""},
	} {
		m := twoGPUs(t)
		m.openDevice = func(path string) error {
			if strings.HasPrefix(filepath.Base(path), c.denied) {
				return &os.PathError{Op: "open", Path: path, Err: c.err}
			}
			return nil
		}
		usable, checks := m.checkAccess()
		assert.Len(t, usable, c.usable, c)
		if c.says == "" {
			assert.NoError(t, firstFailure(checks))
		} else {
			assert.ErrorContains(t, firstFailure(checks), c.says)
		}
	}
}

func TestDriverWithoutAUsableGPU(t *testing.T) {
	m := twoGPUs(t)
	says := func(text string) {
		_, checks := m.checkAccess()
		assert.ErrorContains(t, firstFailure(checks), text)
	}
	require.NoError(t, os.RemoveAll(m.path(kfd.Nodes+"/2")))
	require.NoError(t, os.Remove(m.path(kfd.Nodes+"/1/properties")))
	says("cgroup hides")
	require.NoError(t, os.RemoveAll(m.path(kfd.Nodes+"/1")))
	says("lists none")
	require.NoError(t, os.RemoveAll(m.path("/sys")))
	require.NoError(t, os.WriteFile(m.path("/dev/dxg"), nil, 0o644))
	says("WSL")
}

func TestGroupRemedies(t *testing.T) {
	assert.Contains(t, groupRemedy(membership{id: 44, name: "video"}), "usermod -aG video")
	assert.Contains(t, groupRemedy(membership{id: 110, name: "render", inDatabase: true}), "you were added")
	assert.Contains(t, groupRemedy(membership{id: 110}), "--group-add 110")
	assert.Contains(t, groupRemedy(membership{name: "root"}), "udev")
}

func TestWhichAqlprofileIsChosen(t *testing.T) {
	kit, err := simgpu.NewKit(t.TempDir())
	require.NoError(t, err)
	_, built, err := kit.Tables()
	if errors.Is(err, simgpu.ErrUnavailable) {
		t.Skip(err)
	}
	library, err := os.ReadFile(built)
	require.NoError(t, err)
	m := twoGPUs(t)
	install := func(dir, release string) string {
		path := m.path(dir + "/" + aqlprofileName + ".1.0." + release)
		require.NoError(t, errors.Join(os.MkdirAll(m.path(dir), 0o755), os.WriteFile(path, library, 0o644), os.Symlink(path, m.path(dir+"/"+aqlprofileName+".1"))))
		return realPath(path)
	}
	find := func() (string, error) { return m.findAqlprofile(m.path("/wheel/" + runtimeName)) }

	install("/opt/rocm/lib", "60403")
	_, err = find()
	assert.ErrorContains(t, err, "is from ROCm 6.4")
	for _, dir := range []string{"/opt/rocm-7.0.1/lib", "/wheel"} {
		want := install(dir, "70001")
		got, err := find()
		require.NoError(t, err)
		assert.Equal(t, want+" (ROCm 7.0.1)", describeLibrary(got))
	}
}

func TestTheNewestInstallationComesFirst(t *testing.T) {
	m := twoGPUs(t)
	want := []string{"/opt/rocm/lib", "/opt/rocm/core-10.0/lib", "/opt/rocm-7.2.0/lib", "/opt/rocm-7.0.1/lib"}
	for i, dir := range want {
		want[i] = m.path(dir)
		require.NoError(t, os.MkdirAll(want[i], 0o755))
	}
	assert.Equal(t, want, m.installedDirectories()[:4])
}

func TestTheRemedyNamesThePackageOfTheInstallation(t *testing.T) {
	for dir, says := range map[string]string{
		"/opt/rocm-7.2.0/lib":                 "hsa-amd-aqlprofile of ROCm 7.0",
		"/opt/rocm/core-10.0/lib":             "amdrocm-profiler-base",
		"/v/site-packages/_rocm_sdk_core/lib": "rocm-sdk-core",
		"/v/site-packages/torch/lib":          "PyTorch wheel",
	} {
		assert.Contains(t, aqlprofileRemedy(dir+"/"+runtimeName), says)
	}
}

func TestTheLibraryCanBeServedFromMemory(t *testing.T) {
	w := new(workspace)
	require.NoError(t, w.install([]byte("library"), false))
	defer w.remove()
	data, err := os.ReadFile(w.library)
	require.NoError(t, err)
	assert.Equal(t, "library", string(data))
}

func TestAwkwardTemporaryDirectoriesAreAvoided(t *testing.T) {
	for _, name := range []string{"with space", "a:b", strings.Repeat("long", 30)} {
		awkward := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.Mkdir(awkward, 0o700))
		t.Setenv("TMPDIR", awkward)
		w, err := newWorkspace(false)
		require.NoError(t, err)
		assert.NotContains(t, w.dir, name)
		w.remove()
	}
}
