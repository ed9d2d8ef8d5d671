package att

import (
	"fmt"
	"regexp"

	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/record"
)

// A KernelKey identifies a kernel over all dispatches of a trace: one piece of code,
// on one GPU of one process. Keys compare with ==.
type KernelKey struct {
	process string
	agent   uint64
	address record.Address
	// object, or else launched, tells apart kernels that had one address at different times.
	object   *addresstable.Object
	launched string
}

// KernelKey returns the identity of the kernel that starts at an address.
func (d *Dispatch) KernelKey(address record.Address) KernelKey {
	key := KernelKey{process: d.Process, agent: d.Agent, address: address, object: d.Object(address.CodeObject)}
	if key.object == nil && len(d.Launches) == 1 {
		key.launched = d.Launches[0].Name
	}
	return key
}

// KernelName names the code at an address: the demangled symbol that contains
// it, or else the object's id and the address, as in "4 / 0x1800".
func (d *Dispatch) KernelName(address record.Address) string {
	if function, ok := d.function(address); ok && function.Name != "" {
		return function.Name
	}
	return fmt.Sprintf("%d / %#x", address.CodeObject, address.PC)
}

func (d *Dispatch) function(address record.Address) (addresstable.Function, bool) {
	if object := d.Object(address.CodeObject); object != nil {
		return object.Function(address.PC)
	}
	return addresstable.Function{}, false
}

// matches applies Options.Kernel.
func (d *Dispatch) matches(kernel record.Address, pattern *regexp.Regexp) bool {
	function, named := d.function(kernel)
	if !named && kernel != (record.Address{}) && len(d.Launches) == 1 &&
		(pattern.MatchString(d.Launches[0].Name) || pattern.MatchString(d.Launches[0].Symbol)) {
		return true
	}
	return pattern.MatchString(d.KernelName(kernel)) || named && pattern.MatchString(function.Symbol)
}
