package walk

import (
	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/addresstable"
	"github.com/attkit/attkit/isa"
	"github.com/attkit/attkit/record"
)

// A Location is an address in one process's code.
type Location struct {
	Process string
	// Object is nil if the code is not available.
	Object *addresstable.Object
	record.Address
}

// Locate returns the location of an address of a dispatch.
func Locate(d *att.Dispatch, address record.Address) Location {
	return Location{d.Process, d.Object(address.CodeObject), address}
}

// Function returns the function around the location. It has no names in an object
// without symbols, and is zero if there is none.
func (at Location) Function() addresstable.Function {
	if at.Object == nil {
		return addresstable.Function{}
	}
	if function, ok := at.Object.Function(at.PC); ok {
		return function
	}
	kernel, _ := at.Object.Kernel(at.PC)
	return kernel.Function
}

// A Catalog turns the ids that are local to a stream into ids that hold for a whole
// export. It numbers kernels and static instructions from 1; 0 means unknown. It
// must see the batches in the order of [Walk], which makes the ids the same on every run.
type Catalog struct {
	// NewKernel, if set, is told of each kernel when it gets its id.
	NewKernel func(id int32, d *att.Dispatch, at Location)
	// NewCode, if set, is told of each instruction when it gets its id. The first
	// use of a function numbers all of it, in order of address.
	NewCode func(id int32, at Location, inst isa.Inst)

	kernels map[att.KernelKey]int32
	code    map[Location]int32

	stream                  *att.Stream
	batch                   *record.Batch
	localKernels, localCode []int32
}

// Enter must be called with each batch before its ids are looked up.
func (c *Catalog) Enter(s *att.Stream, b *record.Batch) {
	if c.kernels == nil {
		c.kernels, c.code = map[att.KernelKey]int32{}, map[Location]int32{}
	}
	if s != c.stream {
		c.stream, c.localKernels, c.localCode = s, c.localKernels[:0], c.localCode[:0]
	}
	c.batch = b
	c.localKernels = append(c.localKernels, make([]int32, len(b.Kernels)-len(c.localKernels))...)
	for _, code := range b.Code[len(c.localCode):] {
		c.localCode = append(c.localCode, c.codeID(code))
	}
}

// Code returns the ids of the current stream's instructions, indexed by CodeID.
func (c *Catalog) Code() []int32 { return c.localCode }

// CodeAt returns the id of an instruction of any stream so far, or 0.
func (c *Catalog) CodeAt(at Location) int32 { return c.code[at] }

// KernelOf returns the id of a kernel of any stream so far, or 0.
func (c *Catalog) KernelOf(key att.KernelKey) int32 { return c.kernels[key] }

// NumberKernels asks for the kernels of a batch in the order that gives them the ids of the tables.
func (c *Catalog) NumberKernels(b *record.Batch) {
	for i := range b.Occupancy {
		c.Kernel(b.Occupancy[i].Kernel)
	}
	for i := range b.Dispatches {
		c.Kernel(b.Dispatches[i].Kernel)
	}
	for i := range b.Waves {
		if b.Waves[i].Last {
			c.Kernel(b.Waves[i].Kernel)
		}
	}
}

// Kernel returns the id of a kernel of the current stream. Kernels are numbered
// as they are asked for, so those that a filter removed get no id.
func (c *Catalog) Kernel(id record.KernelID) int32 {
	if id == 0 || c.localKernels[id] != 0 {
		return c.localKernels[id]
	}
	d := c.stream.Dispatch
	key, at := d.KernelKey(c.batch.Kernels[id]), Locate(d, c.batch.Kernels[id])
	if c.kernels[key] == 0 {
		c.kernels[key] = int32(len(c.kernels) + 1)
		if c.NewKernel != nil {
			c.NewKernel(c.kernels[key], d, at)
		}
		c.listFunction(at)
	}
	c.localKernels[id] = c.kernels[key]
	return c.localKernels[id]
}

func (c *Catalog) codeID(code record.Code) int32 {
	if code.Address == (record.Address{}) {
		return 0
	}
	at := Locate(c.stream.Dispatch, code.Address)
	c.listFunction(at)
	return c.number(at, code.Inst)
}

// listFunction numbers the function around a location, unless that has a number.
func (c *Catalog) listFunction(at Location) {
	if at.Object == nil || c.NewCode == nil || c.code[at] != 0 {
		return
	}
	function := at.Function()
	for pc, inst := range at.Object.Instructions(function.Start, function.End) {
		at.PC = pc
		c.number(at, inst)
	}
}

func (c *Catalog) number(at Location, inst isa.Inst) int32 {
	if c.code[at] == 0 {
		c.code[at] = int32(len(c.code) + 1)
		if c.NewCode != nil {
			c.NewCode(c.code[at], at, inst)
		}
	}
	return c.code[at]
}

// Symbol names a kernel as AMD's files do: by its symbol, not demangled.
func Symbol(d *att.Dispatch, at Location) string {
	if symbol := at.Function().Symbol; symbol != "" {
		return symbol
	}
	return d.KernelName(at.Address)
}
