package gpu

import "strings"

// SecondStatusFullBits returns the mask that says "full" in the trace unit's second
// status register, or 0 if aqlprofile does not save that register.
func (a *Arch) SecondStatusFullBits() uint32 {
	if a.Generation >= 12 {
		return 1 | 1<<14
	}
	return 0
}

// UntracedEnginesNeedBuffer reports whether every aqlprofile sets memory aside for the
// shader engines that are not traced. On other GPUs, only the older ones do.
func (a *Arch) UntracedEnginesNeedBuffer() bool { return a.Generation == 10 || a.Generation == 11 }

// StreamSizeInDoubt reports whether aqlprofile may misread the write pointer of the
// chip with a name such as "gfx1151".
func StreamSizeInDoubt(name string) bool { return strings.HasPrefix(name, "gfx115") }
