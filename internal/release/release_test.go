package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"io"
	"io/fs"
	"net/mail"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// standIn is a build whose program is a few bytes of text.
func standIn(platform string, edited time.Time) build {
	repository := fstest.MapFS{}
	for _, name := range []string{
		"README.md", "LICENSE", "docs/images/a.png", "python/attkit/__init__.py", "python/attkit/py.typed",
		"python/attkit/__pycache__/stale.pyc", "python/tests/test_a.py",
	} {
		repository[name] = &fstest.MapFile{Data: []byte("text of " + name), ModTime: edited, Mode: 0o600}
	}
	program := file{name: "attdecode", content: []byte("program"), executable: true}
	if strings.HasPrefix(platform, "windows/") {
		program.name += ".exe"
	}
	return build{repository, platform, "v1.2.0", []file{program}}
}

func unzip(t *testing.T, f file) *zip.Reader {
	r, err := zip.NewReader(bytes.NewReader(f.content), int64(len(f.content)))
	require.NoError(t, err)
	return r
}

func read(t *testing.T, from fs.FS, name string) []byte {
	content, err := fs.ReadFile(from, name)
	require.NoError(t, err)
	return content
}

func TestEveryPlatformHasAWheel(t *testing.T) {
	tags := map[string]string{
		"linux/amd64":  "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64",
		"linux/arm64":  "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64",
		"darwin/amd64": "macosx_12_0_x86_64", "darwin/arm64": "macosx_12_0_arm64",
		"windows/amd64": "win_amd64", "windows/arm64": "win_arm64",
	}
	for _, platform := range platforms {
		t.Run(platform, func(t *testing.T) {
			b := standIn(platform, time.Time{})
			packages, err := b.packages()
			require.NoError(t, err)
			require.Len(t, packages, 2)
			assert.Equal(t, "attkit-1.2.0-py3-none-"+tags[platform]+".whl", packages[1].name)

			wheel, modes := unzip(t, packages[1]), map[string]fs.FileMode{}
			for _, f := range wheel.File {
				modes[f.Name] = f.Mode()
			}
			const info = "attkit-1.2.0.dist-info/"
			assert.Equal(t, map[string]fs.FileMode{
				"attkit/__init__.py": 0o644, "attkit/py.typed": 0o644, "attkit-1.2.0.data/scripts/" + b.programs[0].name: 0o755,
				info + "licenses/LICENSE": 0o644, info + "METADATA": 0o644, info + "WHEEL": 0o644, info + "RECORD": 0o644,
			}, modes)

			layout, err := mail.ReadMessage(bytes.NewReader(read(t, wheel, info+"WHEEL")))
			require.NoError(t, err)
			assert.Equal(t, tags[platform], strings.ReplaceAll(strings.Join(layout.Header["Tag"], "."), "py3-none-", ""))
		})
	}
}

func TestWheelRecordsEveryFile(t *testing.T) {
	packed, err := standIn("linux/amd64", time.Time{}).wheel()
	require.NoError(t, err)
	wheel := unzip(t, packed)
	const record = "attkit-1.2.0.dist-info/RECORD"
	var want [][]string
	for _, f := range wheel.File {
		content := read(t, wheel, f.Name)
		sum := sha256.Sum256(content)
		row := []string{f.Name, "sha256=" + strings.TrimRight(base64.URLEncoding.EncodeToString(sum[:]), "="), fmt.Sprint(len(content))}
		if f.Name == record {
			row = []string{record, "", ""}
		}
		want = append(want, row)
	}
	rows, err := csv.NewReader(bytes.NewReader(read(t, wheel, record))).ReadAll()
	require.NoError(t, err)
	assert.ElementsMatch(t, want, rows)
}

func TestArchives(t *testing.T) {
	packed, err := standIn("linux/arm64", time.Time{}).archive()
	require.NoError(t, err)
	assert.Equal(t, "attkit-v1.2.0-linux-arm64.tar.gz", packed.name)
	plain, err := gzip.NewReader(bytes.NewReader(packed.content))
	require.NoError(t, err)
	modes := map[string]int64{}
	for r := tar.NewReader(plain); ; {
		header, err := r.Next()
		if err == io.EOF {
			break
		}
		require.NoError(t, err)
		modes[strings.TrimPrefix(header.Name, "attkit-v1.2.0-linux-arm64")] = header.Mode
	}
	assert.Equal(t, map[string]int64{"/attdecode": 0o755, "/README.md": 0o644, "/LICENSE": 0o644, "/docs/images/a.png": 0o644}, modes)

	packed, err = standIn("windows/amd64", time.Time{}).archive()
	require.NoError(t, err)
	assert.Equal(t, "attkit-v1.2.0-windows-amd64.zip", packed.name)
	assert.Equal(t, "program", string(read(t, unzip(t, packed), "attkit-v1.2.0-windows-amd64/attdecode.exe")))
}

func TestAnotherCheckoutGivesTheSameBytes(t *testing.T) {
	for _, platform := range platforms {
		first, err := standIn(platform, time.Unix(1e9, 0)).packages()
		require.NoError(t, err)
		second, err := standIn(platform, time.Unix(2e9, 0)).packages()
		require.NoError(t, err)
		assert.Equal(t, first, second, platform)
	}
}

func TestPlatformWithoutATagHasOnlyAnArchive(t *testing.T) {
	packages, err := standIn("freebsd/amd64", time.Time{}).packages()
	require.NoError(t, err)
	require.Len(t, packages, 1)
	assert.Equal(t, "attkit-v1.2.0-freebsd-amd64.tar.gz", packages[0].name)
}

func TestPythonVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3":                   "1.2.3",
		"0.10":                     "0.10",
		"2027.01.05":               "2027.1.5",
		"v1.2.3-dirty":             "1.2.3+dirty",
		"v1.2.3-rc.1":              "1.2.3rc1",
		"1.2.3RC01":                "1.2.3rc1",
		"v1.2.3-beta2":             "1.2.3b2",
		"v1.2.3-14-g803354f":       "1.2.3.post14+g803354f",
		"v1.0-alpha.1-2-gab-dirty": "1.0a1.post2+gab.dirty",
		"1.2.3+Our_Build":          "1.2.3+our.build",
		"803354f":                  "0+803354f",
		"1234567":                  "0+1234567",
		"0012345-dirty":            "0+12345.dirty",
		"00a2345":                  "0+00a2345",
		"ci":                       "0+ci",
	} {
		assert.Equal(t, want, pythonVersion(version), version)
	}
}
