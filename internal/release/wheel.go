package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// wheelPlatforms has the platform tags of each wheel. The Linux programs are static, so
// they suit either libc; glibc 2.17 is what attcapture's library needs of the program that
// it traces. macOS 12 is the oldest that Go 1.26 builds for.
var wheelPlatforms = map[string][]string{
	"linux/amd64":   {"manylinux2014_x86_64", "manylinux_2_17_x86_64", "musllinux_1_1_x86_64"},
	"linux/arm64":   {"manylinux2014_aarch64", "manylinux_2_17_aarch64", "musllinux_1_1_aarch64"},
	"darwin/amd64":  {"macosx_12_0_x86_64"},
	"darwin/arm64":  {"macosx_12_0_arm64"},
	"windows/amd64": {"win_amd64"},
	"windows/arm64": {"win_arm64"},
}

// The programs must install on a machine with no index, so pyarrow is an extra.
const wheelMetadata = `Metadata-Version: 2.4
Name: attkit
Version: %s
Summary: Capture, decode and explain AMD GPU thread traces
License-Expression: MIT
License-File: LICENSE
Classifier: Typing :: Typed
Requires-Python: >=3.9
Provides-Extra: tables
Requires-Dist: pyarrow>=14; extra == "tables"
Provides-Extra: notebook
Requires-Dist: pyarrow>=14; extra == "notebook"
Requires-Dist: pandas>=2; extra == "notebook"
Requires-Dist: matplotlib>=3.6; extra == "notebook"
Description-Content-Type: text/markdown

%s`

// wheel packs the Python package with the programs, which installers put on the path.
func (b build) wheel() (file, error) {
	python, err := fs.Sub(b.repository, "python")
	if err != nil {
		return file{}, err
	}
	modules, err := readFiles(python, "attkit/*.py", "attkit/py.typed")
	if err != nil {
		return file{}, err
	}
	texts, err := readFiles(b.repository, "README.md", "LICENSE")
	if err != nil {
		return file{}, err
	}
	readme, licence := texts[0], texts[1]

	version, tags := pythonVersion(b.version), wheelPlatforms[b.platform]
	layout := "Wheel-Version: 1.0\nGenerator: attkit\nRoot-Is-Purelib: false\n"
	for _, tag := range tags {
		layout += "Tag: py3-none-" + tag + "\n"
	}
	name := "attkit-" + version
	info := name + ".dist-info/"
	files := slices.Concat(modules, inFolder(name+".data/scripts", b.programs...), inFolder(info+"licenses", licence), []file{
		{name: info + "METADATA", content: fmt.Appendf(nil, wheelMetadata, version, readme.content)},
		{name: info + "WHEEL", content: []byte(layout)},
	})
	return zipped(name+"-py3-none-"+strings.Join(tags, ".")+".whl", append(files, record(info+"RECORD", files)))
}

// record lists a wheel's files, for installers to check and to uninstall.
func record(name string, files []file) file {
	var rows []byte
	for _, f := range files {
		sum := sha256.Sum256(f.content)
		rows = fmt.Appendf(rows, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.content))
	}
	return file{name: name, content: fmt.Appendf(rows, "%s,,\n", name)}
}

var (
	taggedVersion = regexp.MustCompile(`^v?(\d+(?:\.\d+)+)(?:[-.]?(a|alpha|b|beta|rc)[-.]?(\d+))?(?:-(\d+)(-g[0-9a-f]+))?([-+].*)?$`)
	alphanumeric  = regexp.MustCompile(`[a-z0-9]+`)
	leadingZeros  = regexp.MustCompile(`\b0+(\d+)\b`)
)

// pythonVersion spells a tag, or the output of git describe, in the normal form of PEP 440.
// What has no meaning there becomes the local part, after the +.
func pythonVersion(version string) string {
	public, local := "0", strings.ToLower(version)
	if m := taggedVersion.FindStringSubmatch(local); m != nil {
		release, stage, stageNumber, commitsSince, commit, rest := m[1], m[2], m[3], m[4], m[5], m[6]
		public, local = release, commit+rest
		if stage != "" {
			public += strings.NewReplacer("alpha", "a", "beta", "b").Replace(stage) + leadingZeros.ReplaceAllString(stageNumber, "$1")
		}
		if commitsSince != "" {
			public += ".post" + commitsSince
		}
	}
	if parts := alphanumeric.FindAllString(local, -1); parts != nil {
		public += "+" + strings.Join(parts, ".")
	}
	return leadingZeros.ReplaceAllString(public, "$1")
}
