package core

import (
	"github.com/attkit/attkit/internal/token"
	"github.com/attkit/attkit/record"
)

// maxKernels bounds the kernel table against damaged streams.
const maxKernels = 1 << 13

const addressMask = 1<<48 - 1

// fullSGPRSet is what every wave gets where SGPRs are not allocated.
const fullSGPRSet = 128

type registers [token.RegRsrc2 + 1]uint32

// A queue holds the registers of one hardware queue.
type queue struct {
	registers registers
	// written has a bit for each register that has been.
	written uint32
	// marker has the halves of the code object being described, by subtype.
	marker [token.MarkerIDHi + 1]uint32
	// kernel caches the translation of the program address.
	kernel   record.KernelID
	resolved bool
}

func (c *Core) queue(q record.Queue) *queue { return &c.queues[(q.Engine<<2|q.Pipe)&7] }

func join(low, high uint32) uint64 { return uint64(high)<<32 | uint64(low) }

// WriteRegister takes a write to a compute register.
func (c *Core) WriteRegister(q record.Queue, number uint64, value uint32) {
	if state := c.queue(q); number < uint64(len(state.registers)) {
		state.registers[number], c.cutOut.registers[number] = value, value
		state.written |= 1 << number
		if number == token.RegProgramLo || number == token.RegProgramHi {
			state.resolved = false
		}
	}
}

// Kernel returns the kernel that a wave starting now on the queue runs.
func (c *Core) Kernel(q record.Queue) record.KernelID {
	state := c.queue(q)
	if !state.resolved {
		program := join(state.registers[token.RegProgramLo], state.registers[token.RegProgramHi])
		state.kernel, state.resolved = c.internKernel(c.Translate(program<<8)), true
	}
	return state.kernel
}

func (c *Core) internKernel(address record.Address) record.KernelID {
	id, known := c.kernelIDs[address]
	switch {
	case known:
	case len(c.Batch.Kernels) > maxKernels:
		c.Faults.surplusKernels++
	default:
		id = record.KernelID(len(c.Batch.Kernels))
		c.kernelIDs[address] = id
		c.Batch.Kernels = append(c.Batch.Kernels, address)
	}
	return id
}

// Translate finds the code object that holds an absolute address.
func (c *Core) Translate(absolute uint64) record.Address {
	absolute &= addressMask
	if absolute == 0 {
		return record.Address{}
	}
	address, ok := c.Markers.live.find(absolute)
	if !ok {
		address, ok = c.Markers.initial.find(absolute)
	}
	if !ok && c.Locate != nil {
		address, ok = c.Locate(absolute)
	}
	if !ok {
		return record.Address{PC: absolute}
	}
	return address
}

// Initiate takes a write of the dispatch initiator, which may launch a kernel.
func (c *Core) Initiate(time int64, q record.Queue, initiator uint32) {
	if initiator&token.InitiatorLaunch == 0 {
		return
	}
	r := c.launchRegisters(c.queue(q))
	rsrc1, rsrc2 := r[token.RegRsrc1], r[token.RegRsrc2]
	d := record.Dispatch{
		Time: time, Kernel: c.Kernel(q), Queue: q,
		WorkgroupSize: [3]uint32{r[token.RegThreadsX], r[token.RegThreadsY], r[token.RegThreadsZ]},
		WaveSize:      64,
		SGPRs:         fullSGPRSet,
		UserSGPRs:     int(rsrc2 >> 1 & 31),
		Scratch:       rsrc2&1 != 0,
		Rsrc1:         rsrc1, Rsrc2: rsrc2,

		InvalidatesScalarCache: initiator&token.InitiatorInvalidateScalar != 0,
		InvalidatesVectorCache: initiator&token.InitiatorInvalidateVector != 0,
		RestoresContext:        initiator&token.InitiatorRestore != 0,
	}
	if c.chip.Wave32Only || c.chip.HasWGP && initiator&token.InitiatorWave32 != 0 {
		d.WaveSize = 32
	}
	if c.chip.ManyUserSGPRs {
		d.UserSGPRs = int(rsrc2 >> 1 & 63)
	}
	if c.chip.SGPRs > 0 {
		d.SGPRs = 16 * int(rsrc1>>7&7+1)
	}
	if c.chip.TracesPacketAddress {
		d.PacketAddress = join(r[token.RegPacketLo], r[token.RegPacketHi])
	}
	d.VGPRs = c.chip.ReservedVGPRs(rsrc1, d.WaveSize)
	d.LDSBytes = c.chip.LDSGranule * int(rsrc2>>15&511)
	c.cutOut.launch(&d)
	c.Batch.Dispatches = append(c.Batch.Dispatches, d)
}
