package capture

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/attkit/attkit/capture/internal/kfd"
	"github.com/attkit/attkit/internal/gpu"
)

// The amdgpu driver's request for contexts, two of its operations, and a level.
const (
	contextRequest                = 0xc0106442
	createContext, setStableLevel = 1, 6
	standardLevel                 = 1
)

// clocks holds GPUs at the performance level profile_standard. The driver lets any
// user of a GPU do so, and restores the level when the device file is closed.
type clocks struct {
	machine *machine
	leave   bool

	mutex sync.Mutex
	held  map[kfd.GPU]*os.File
}

// steady holds a GPU's level if need be, and reports whether it does. The check has
// no name if the level does not matter or cannot be read.
func (c *clocks) steady(node kfd.GPU) (check Check, held bool) {
	if !gpu.ArchNamed(node.Name).TraceUnit.NeedsStablePower {
		return Check{}, false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	const name = "power"
	level := c.machine.readLine(node.PowerLevelFile())
	subject := node.Name + " at " + node.PCIAddress
	trouble := fmt.Sprintf("%s has the performance level %s, which may stop the clock of the trace unit", subject, level)
	// The driver could not put back a level that an administrator has chosen.
	if c.held[node] == nil && !c.leave && (level == "auto" || level == "") {
		if err := c.hold(node); err != nil {
			trouble += fmt.Sprintf(", and the driver did not let attcapture hold another (%v)", err)
		}
	}
	switch {
	case c.held[node] != nil:
		return passed(name, subject+" is held at the performance level profile_standard while attcapture runs"), true
	case strings.HasPrefix(level, "profile_"):
		return passed(name, subject+" has the performance level "+level), false
	case level == "":
		return Check{}, false
	}
	return warned(name, Problem{
		trouble, "as root, run `amd-smi set -l stable_std`, or write profile_standard to " + node.PowerLevelFile() + " (auto restores it)",
	}), false
}

func (c *clocks) hold(node kfd.GPU) error {
	device, err := os.OpenFile(c.machine.path(node.RenderNode()), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	request := [4]uint32{createContext} // the answer is the context's id
	if err = c.machine.ioctl(device, contextRequest, &request); err == nil {
		err = c.machine.ioctl(device, contextRequest, &[4]uint32{setStableLevel, standardLevel, request[0]})
	}
	if err != nil {
		device.Close()
		return err
	}
	if c.held == nil {
		c.held = map[kfd.GPU]*os.File{}
	}
	c.held[node] = device
	return nil
}

func (c *clocks) release() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, device := range c.held {
		device.Close()
	}
	c.held = nil
}
