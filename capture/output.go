package capture

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/attkit/attkit/internal/buildinfo"
	"github.com/attkit/attkit/internal/manifest"
	"github.com/attkit/attkit/internal/staging"
)

// output is the files of one process. They share a prefix that no other file in
// the folder has.
type output struct {
	folder   string
	prefix   string // empty until claimed
	manifest manifest.Manifest
	nextSave time.Time
	unsaved  bool // the manifest lacks a trace
}

func newOutput(s *Session, pid int) output {
	o := &s.options
	host, _ := os.Hostname()
	command := s.cmd.Args
	if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); len(line) > 0 {
		command = strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	}
	return output{folder: o.Folder, manifest: manifest.Manifest{
		Tool: "attcapture " + buildinfo.Version(), Host: host, PID: pid, Command: command,
		Settings: manifest.Settings{
			EngineMask: o.EngineMask, TargetCU: o.TargetCU, BufferBytes: o.BufferBytes, OccupancyOnly: o.OccupancyOnly,
			SerializeAll: o.SerializeAll, ConsecutiveKernels: max(1, o.ConsecutiveKernels), CounterPeriod: o.CounterPeriod,
			CountersTargetOnly: o.CountersTargetOnly, SelectedRegions: o.SelectedRegions,
		},
	}}
}

func folderProblem(folder string, err error) Problem {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err) // without file names and other remedies
	}
	return Problem{fmt.Sprintf("cannot write to %s: %v", folder, err), "free some space, or choose another folder with --output"}
}

// prepareFolder makes sure that files can be written, and tells whether it had
// to create the folder.
func prepareFolder(folder string) (created bool, err error) {
	_, err = os.Stat(folder)
	created = err != nil
	err = os.MkdirAll(folder, 0o777)
	if err == nil {
		err = staging.Probe(folder)
	}
	if err != nil {
		return false, folderProblem(folder, err)
	}
	return created, nil
}

// checkFolder fails if the folder has been moved or removed. Staging would make a new
// one, whose manifest would name files that are not there.
func (o *output) checkFolder() error {
	_, err := os.Stat(o.folder)
	return err
}

// create writes a new file. It never replaces one.
func (o *output) create(name string, data io.Reader) error {
	if err := o.checkFolder(); err != nil {
		return err
	}
	return staging.WriteNewFile(filepath.Join(o.folder, name), func(w io.Writer) error {
		_, err := io.Copy(w, data)
		return err
	})
}

// claim picks the prefix, and holds it by creating the manifest. Process ids
// repeat between runs, and between the hosts that share a folder.
func (o *output) claim() error {
	if o.prefix != "" {
		return nil
	}
	// Another launcher with the same folder may have found it empty and removed it.
	if err := os.MkdirAll(o.folder, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(o.folder)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		prefix := filePrefix(o.manifest.Host, o.manifest.Rank, o.manifest.PID)
		if attempt > 1 {
			prefix += "-" + strconv.Itoa(attempt)
		}
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), prefix+"_") }) {
			continue
		}
		err := staging.WriteNewFile(o.manifestPath(prefix), o.writeManifest)
		if err == nil {
			o.prefix = prefix
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// add writes the file that has the prefix and then the given text for its name.
func (o *output) add(rest string, data io.Reader) (name string, err error) {
	if err := o.claim(); err != nil {
		return "", err
	}
	name = o.prefix + "_" + rest
	return name, o.create(name, data)
}

func (o *output) addAgent(g *gpuAgent, engineMask uint32) {
	if len(o.manifest.Agents) == 0 {
		settings := &o.manifest.Settings
		settings.EngineMask, settings.TargetCU, settings.SIMDSelect = engineMask, g.plan.targetCU, g.plan.simdSelect
	}
	o.manifest.Agents = append(o.manifest.Agents, g.describe())
}

func (o *output) addCodeObject(object manifest.CodeObject, target string, image io.Reader) (err error) {
	object.File, err = o.add(fmt.Sprintf("%s_code_object_id_%d.out", target, object.ID), image)
	if err == nil {
		o.manifest.CodeObjects = append(o.manifest.CodeObjects, object)
	}
	return err
}

func (o *output) addStream(trace *manifest.Trace, engine int, data io.Reader) (name string, err error) {
	return o.add(fmt.Sprintf("%d_shader_engine_%d_%d.att", trace.Agent, engine, trace.Dispatch), data)
}

// addTrace saves the manifest as well, in case the launcher is killed. A long
// manifest is saved less often, to keep that to a tenth of the time.
func (o *output) addTrace(trace manifest.Trace) error {
	o.manifest.Traces = append(o.manifest.Traces, trace)
	o.unsaved = true
	began := time.Now()
	if len(o.manifest.Traces) > 32 && began.Before(o.nextSave) {
		return nil
	}
	err := o.saveManifest()
	o.nextSave = began.Add(10 * time.Since(began))
	return err
}

func (o *output) manifestPath(prefix string) string {
	return filepath.Join(o.folder, manifest.FileName(prefix))
}

func (o *output) writeManifest(w io.Writer) error {
	current := o.manifest
	if !slices.ContainsFunc(current.Agents, func(a manifest.Agent) bool { return len(a.Counters) > 0 }) {
		current.Settings.CounterPeriod = 0
	}
	return manifest.Write(w, &current)
}

func (o *output) saveManifest() error {
	o.unsaved = false
	if err := o.checkFolder(); err != nil {
		return err
	}
	return staging.WriteFile(o.manifestPath(o.prefix), o.writeManifest)
}

// close leaves nothing behind of a process that yielded no trace.
func (o *output) close() error {
	if o.prefix == "" {
		return nil
	}
	if len(o.manifest.Traces) > 0 {
		return o.saveManifest()
	}
	for _, object := range o.manifest.CodeObjects {
		os.Remove(filepath.Join(o.folder, object.File))
	}
	return os.Remove(o.manifestPath(o.prefix))
}
