package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/attkit/attkit/capture/internal/kfd"
	"github.com/attkit/attkit/capture/internal/system"
)

// machine is the computer as a program with a given environment finds it. The
// runtime gives one status for nearly all that can be wrong with it, before it
// loads any tool, so the launcher has to look for itself.
type machine struct {
	environment []string
	root        string // empty, except under a simulated driver
	openDevice  func(path string) error
	ioctl       func(device *os.File, request uint32, argument *[4]uint32) error
}

func newMachine(environment []string) *machine {
	m := &machine{environment: environment, ioctl: system.Ioctl, openDevice: func(path string) error {
		device, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		return device.Close()
	}}
	m.root = m.getenv("ATTCAPTURE_SYSROOT")
	return m
}

func (m *machine) getenv(name string) string {
	for _, entry := range slices.Backward(m.environment) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) readLine(name string) string {
	data, _ := os.ReadFile(m.path(name))
	return strings.TrimSpace(string(data))
}

// checkAccess returns the GPUs that a program can use, which are none if a
// check has failed.
func (m *machine) checkAccess() (usable []kfd.GPU, checks []Check) {
	if runtime.GOOS != "linux" {
		return nil, []Check{failed("system", Problem{
			"thread traces can be recorded on Linux only, and this is " + runtime.GOOS,
			"run attcapture on the machine with the GPU, and copy its files here for attdecode",
		})}
	}
	gpus, driver := m.checkDriver()
	if driver.Status == Failed {
		return nil, []Check{driver}
	}
	device, _ := m.checkDevice(kfd.Device)
	checks = []Check{driver, device}
	var skipped []int
	for _, gpu := range gpus {
		check, err := m.checkDevice(gpu.RenderNode())
		if err == nil {
			usable = append(usable, gpu)
			check.Detail += fmt.Sprintf(" (%s at %s)", gpu.Name, gpu.PCIAddress)
		} else if !errors.Is(err, syscall.EACCES) {
			skipped = append(skipped, len(checks))
		}
		checks = append(checks, check)
	}
	// The runtime passes over a GPU that is absent or barred by the cgroup, but
	// gives up altogether on one whose permissions are wrong.
	if len(usable) > 0 {
		for _, i := range skipped {
			checks[i].Status = Warned
		}
	}
	if firstFailure(checks) != nil {
		return nil, checks
	}
	return usable, checks
}

const containerRemedy = "start the container with --device /dev/kfd --device /dev/dri"

func (m *machine) checkDriver() ([]kfd.GPU, Check) {
	gpus, hidden, err := kfd.GPUs(m.root)
	_, notWSL := os.Stat(m.path("/dev/dxg"))
	switch {
	case err != nil && notWSL == nil:
		return nil, failed("driver", Problem{"WSL has no amdgpu compute driver, which attcapture needs", "run on native Linux"})
	case err != nil:
		return nil, failed("driver", Problem{
			"no AMD GPU: the amdgpu driver is not loaded (" + kfd.Nodes + " cannot be read)",
			"run on a machine with an AMD GPU, install its driver, and load it with `sudo modprobe amdgpu`",
		})
	case len(gpus) == 0 && hidden > 0:
		return nil, failed("driver", Problem{
			"the device cgroup hides every AMD GPU", "ask the job scheduler for a GPU, or " + containerRemedy,
		})
	case len(gpus) == 0:
		return nil, failed("driver", Problem{
			"no AMD GPU: the amdgpu driver is loaded, but lists none", "see `sudo dmesg | grep -i amdgpu` for why",
		})
	}
	driver := strings.TrimSpace("amdgpu " + m.readLine("/sys/module/amdgpu/version"))
	if release := m.readLine("/proc/sys/kernel/osrelease"); release != "" {
		driver += " on Linux " + release
	}
	return gpus, passed("driver", driver+", "+plural(len(gpus), "GPU"))
}

func (m *machine) checkDevice(name string) (Check, error) {
	err := m.openDevice(m.path(name))
	switch {
	case err == nil:
		return passed(name, "can be opened"), nil
	case errors.Is(err, fs.ErrNotExist):
		return failed(name, Problem{name + " does not exist", containerRemedy + "; outside a container, reload the amdgpu driver"}), err
	case errors.Is(err, syscall.EACCES):
		return failed(name, Problem{"this user may not open " + name, groupRemedy(ownerOf(m.path(name)))}), err
	case errors.Is(err, syscall.EPERM):
		return failed(name, Problem{
			"the device cgroup denies access to " + name, "ask the job scheduler for this GPU, or " + containerRemedy,
		}), err
	}
	return failed(name, Problem{err.Error(), "see `sudo dmesg | grep -i amdgpu` for why"}), err
}

// membership is how the user stands to the group that owns a device.
type membership struct {
	id                    int
	name                  string // empty if the group database lacks the id
	inDatabase, inProcess bool
}

func ownerOf(path string) membership {
	var owner membership
	owner.id, _ = system.Group(path)
	if group, err := user.LookupGroupId(strconv.Itoa(owner.id)); err == nil {
		owner.name = group.Name
	}
	if me, err := user.Current(); err == nil {
		ids, _ := me.GroupIds()
		owner.inDatabase = slices.Contains(ids, strconv.Itoa(owner.id))
	}
	groups, _ := os.Getgroups()
	owner.inProcess = slices.Contains(groups, owner.id) || os.Getegid() == owner.id
	return owner
}

func groupRemedy(owner membership) string {
	switch {
	case owner.id == 0 || owner.inProcess:
		return "have an administrator give it to the group render with mode 0660, in a udev rule"
	case owner.name == "":
		return fmt.Sprintf("start the container with --group-add %d", owner.id)
	case owner.inDatabase:
		return fmt.Sprintf("log in again: you were added to the group %s after this session began", owner.name)
	}
	return fmt.Sprintf("join the group that owns it with `sudo usermod -aG %s $USER` and log in again; "+
		"for a container, use --group-add %d", owner.name, owner.id)
}

// checkEnvironment returns a check for each variable that is in the way.
func (m *machine) checkEnvironment() (checks []Check) {
	for _, other := range [][2]string{{"ROCP_TOOL_LIBRARIES", "rocprofv3"}, {socketVariable, "another attcapture"}} {
		if m.getenv(other[0]) != "" {
			checks = append(checks, failed("environment", Problem{
				other[0] + " is set, as it is under " + other[1] + ", and two profilers cannot share a program",
				"run attcapture by itself, or unset " + other[0],
			}))
		}
	}
	if m.getenv(overrideVariable) != "" {
		checks = append(checks, warned("environment", Problem{
			overrideVariable + " is set, and aqlprofile picks its registers by the GPU's name",
			"unset it, unless the two GPUs are of one generation",
		}))
	}
	return checks
}
