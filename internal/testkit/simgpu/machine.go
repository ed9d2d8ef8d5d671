package simgpu

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Config describes a simulated machine. The zero value is one gfx942.
type Config struct {
	Target     string
	GPUs       int
	LargeBAR   bool   // the CPU can read the GPU's memory, which HIP needs here
	MemoryMiB  int    // the largest allocation that succeeds
	PowerLevel string // profile_standard unless given
	// Wheel installs ROCm as pip does, in a folder that only Python knows of.
	// Programs must then go through [Machine.Install].
	Wheel bool
	// FusedOff, if not nil, says which CUs of each shader array are missing.
	// Without it, the driver lists no caches.
	FusedOff func(engine, cu int) bool

	// Finished is asked again and again whether a dispatch has ended. Without it,
	// all end at once.
	Finished func(Dispatch) bool
	// Fill sets the Data of a recording that has stopped, and perhaps Fault or Full.
	// Without it, each gets some random bytes.
	Fill func(*Recording)
}

func (c *Config) setDefaults() {
	c.Target = cmp.Or(c.Target, "gfx942")
	c.GPUs = cmp.Or(c.GPUs, 1)
	c.MemoryMiB = cmp.Or(c.MemoryMiB, 16<<10)
	c.PowerLevel = cmp.Or(c.PowerLevel, "profile_standard")
}

// Queue identifies a hardware queue.
type Queue struct{ PID, GPU, Serial uint32 }

// Dispatch is a kernel launch as the GPU sees it. Nothing executes the kernel.
type Dispatch struct {
	Queue Queue
	Entry uint64 // the address of the first instruction
}

// Recording is what one shader engine saw between start and stop.
type Recording struct {
	Queue          Queue // the one that started it
	Engine         int
	Capacity       uint64
	TargetCU, SIMD uint8             // the SIMD from gfx10 on
	Registers      map[uint32]uint32 // at the start
	Markers        []uint32          // the words written to USERDATA_2
	Dispatches     []Dispatch

	Data        []byte // padded to 32 bytes and cut to Capacity once Fill has returned
	Fault, Full bool
}

// Log is what a machine has done.
type Log struct {
	Recordings []Recording // in the order in which they stopped
	// Packets holds, for example, "barrier 1503" for a packet and its header. The
	// other kinds are dispatch, start, marker, stop and commands.
	Packets    map[Queue][]string
	Violations []string
}

// Machine is a simulated computer, on which any number of processes can run.
type Machine struct {
	// Root holds its files.
	Root string
	// Environment is all that a program needs to run on it, and attcapture too.
	Environment []string

	config   Config
	listener net.Listener
	mutex    sync.Mutex
	gpus     []*traceUnit
	log      Log
}

// NewMachine starts a machine, with aqlprofile installed under its versioned name only.
func (k *Kit) NewMachine(config Config) (*Machine, error) {
	config.setDefaults()
	driver, errDriver := k.driver()
	aqlprofile, errAqlprofile := k.Aqlprofile()
	root, errRoot := os.MkdirTemp(k.dir, "")
	if err := errors.Join(errDriver, errAqlprofile, errRoot); err != nil {
		return nil, err
	}
	m := &Machine{Root: root, config: config, log: Log{Packets: map[Queue][]string{}}}
	sysroot, err := Install(root, config)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(m.Aqlprofile()), 0o755), os.Symlink(aqlprofile, m.Aqlprofile())); err != nil {
		return nil, err
	}
	m.Environment = []string{
		sysroot, "LD_PRELOAD=" + driver, "HSA_ENABLE_SDMA=0",
		fmt.Sprint("SIMGPU_COUNT=", config.GPUs), fmt.Sprint("SIMGPU_FAMILY=", chips[config.Target].family), fmt.Sprint("SIMGPU_MEMORY_MIB=", config.MemoryMiB),
	}
	if config.Wheel {
		if err := m.installWheel(); err != nil {
			return nil, err
		}
	} else {
		m.Environment = append(m.Environment, "ROCM_PATH="+ROCm(), "PATH="+os.Getenv("PATH"))
	}
	for range config.GPUs {
		m.gpus = append(m.gpus, newTraceUnit(m))
	}
	if m.listener, err = net.Listen("unix", filepath.Join(root, "model")); err != nil {
		return nil, err
	}
	go func() {
		for conn, err := m.listener.Accept(); err == nil; conn, err = m.listener.Accept() {
			go m.serve(conn)
		}
	}()
	return m, nil
}

// Aqlprofile returns the path at which the library is installed.
func (m *Machine) Aqlprofile() string {
	dir := "opt/rocm/lib"
	if m.config.Wheel {
		dir = wheelLibraries
	}
	return filepath.Join(m.Root, dir, "libhsa-amd-aqlprofile64.so.1")
}

// Close stops the machine from taking new processes.
func (m *Machine) Close() { m.listener.Close() }

// Log returns what has happened so far.
func (m *Machine) Log() Log {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	log := Log{slices.Clone(m.log.Recordings), map[Queue][]string{}, slices.Clone(m.log.Violations)}
	for queue, packets := range m.log.Packets {
		log.Packets[queue] = slices.Clone(packets)
	}
	return log
}

// request is what processor.c sends, before Size bytes of memory.
type request struct {
	Queue  Queue
	Size   uint32
	Packet [8]uint64
}

// write is a change to the GPU's memory.
type write struct {
	address uint64
	data    []byte
}

func (m *Machine) serve(conn net.Conn) {
	defer conn.Close()
	input := bufio.NewReader(conn)
	var r request
	for binary.Read(input, binary.LittleEndian, &r) == nil {
		memory := make([]byte, r.Size)
		if _, err := io.ReadFull(input, memory); err != nil {
			return
		}
		finished, writes := m.run(r, memory)
		var answer bytes.Buffer
		_ = binary.Write(&answer, binary.LittleEndian, [2]uint32{map[bool]uint32{true: 1}[finished], uint32(len(writes))})
		for _, w := range writes {
			_ = binary.Write(&answer, binary.LittleEndian, [2]uint64{w.address, uint64(len(w.data))})
			answer.Write(w.data)
		}
		if _, err := answer.WriteTo(conn); err != nil {
			return
		}
	}
}

func (m *Machine) run(r request, memory []byte) (finished bool, writes []write) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	unit, header, kind := m.gpus[r.Queue.GPU], uint16(r.Packet[0]), "barrier"
	switch header & 0xff {
	case 0:
		kind, writes = unit.runCommands(r.Queue, memory)
	case 2:
		dispatch := Dispatch{r.Queue, r.Packet[4] + binary.LittleEndian.Uint64(memory[16:])}
		if m.config.Finished != nil && !m.config.Finished(dispatch) {
			return false, nil
		}
		kind = "dispatch"
		unit.observe(dispatch)
	}
	m.log.Packets[r.Queue] = append(m.log.Packets[r.Queue], fmt.Sprintf("%s %04x", kind, header))
	return true, writes
}
