package capture

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/attkit/attkit/capture/internal/system"
	"github.com/attkit/attkit/capture/internal/tool"
)

const (
	socketVariable   = "ATTCAPTURE_SOCKET"
	probeVariable    = "ATTCAPTURE_PROBE"
	selfTestVariable = "ATTCAPTURE_SELFTEST"
	overrideVariable = "HSA_OVERRIDE_GFX_VERSION"
)

// workspace is a private directory with the socket and the tool library.
type workspace struct {
	dir      string
	library  string
	memory   *os.File // holds the library if dir does not allow execution
	listener *net.UnixListener
}

func newWorkspace(compile bool) (*workspace, error) {
	library, err := tool.Library(compile)
	if err != nil {
		return nil, Problem{"the tool library did not compile: " + err.Error(), "install a C compiler, or name one in $CC"}
	}
	w := new(workspace)
	w.dir, err = makePrivateDirectory()
	if err == nil {
		err = w.install(library, system.AllowsExecution(w.dir))
	}
	if err == nil {
		w.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(w.dir, "socket"), Net: "unix"})
	}
	if err != nil {
		w.remove()
		return nil, Problem{"no temporary directory can be used: " + err.Error(), "set TMPDIR to a short path that you can write to"}
	}
	return w, nil
}

// makePrivateDirectory avoids paths that a socket address is too short for, or
// that would need quoting in the runtime's and the loader's lists.
func makePrivateDirectory() (dir string, err error) {
	for _, parent := range []string{os.TempDir(), "/tmp", "/dev/shm"} {
		if filepath.IsAbs(parent) && len(parent) <= 70 && !strings.ContainsAny(parent, " :;$\"\\") {
			dir, err = os.MkdirTemp(parent, "attcapture-")
			if err == nil {
				break
			}
		}
	}
	return dir, err
}

func (w *workspace) install(library []byte, asFile bool) (err error) {
	if asFile {
		w.library = filepath.Join(w.dir, tool.FileName)
		return os.WriteFile(w.library, library, 0o500)
	}
	w.memory, err = system.MemoryFile(tool.FileName)
	if err != nil {
		return err
	}
	w.library = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), w.memory.Fd())
	_, err = w.memory.Write(library)
	return err
}

// environment returns the variables that make a program load the tool.
func (w *workspace) environment(m *machine) []string {
	return []string{
		socketVariable + "=" + w.listener.Addr().String(),
		m.prepend("HSA_TOOLS_LIB", w.library, " "),
		// A program with a rocprofiler-sdk client would otherwise skip HSA_TOOLS_LIB.
		"HSA_TOOLS_DISABLE_REGISTER=1",
		"HSA_TOOLS_ROCPROFILER_V1_TOOLS=1",
		"HSA_TOOLS_REPORT_LOAD_FAILURE=1",
		// With this on, HIP rings doorbells behind the runtime's back.
		"DEBUG_CLR_DIRECT_DOORBELL=0",
	}
}

// roctxEnvironment returns the variables that lead calls of roctx to the tool. It is
// preloaded last, since sanitizers insist on being first.
func (w *workspace) roctxEnvironment(m *machine) []string {
	return []string{
		"LD_PRELOAD=" + strings.TrimPrefix(m.getenv("LD_PRELOAD")+":"+w.library, ":"),
		"ROCPROFILER_REGISTER_LIBRARY=" + w.library,
	}
}

// prepend returns the setting of a list variable with one more item in front.
func (m *machine) prepend(variable, item, separator string) string {
	if old := m.getenv(variable); old != "" {
		item += separator + old
	}
	return variable + "=" + item
}

func (w *workspace) remove() {
	if w.listener != nil {
		w.listener.Close()
	}
	if w.memory != nil {
		w.memory.Close()
	}
	os.RemoveAll(w.dir)
}
