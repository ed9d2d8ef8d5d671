package capture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/attkit/attkit/capture/internal/system"
	"github.com/attkit/attkit/capture/internal/wire"
	"github.com/attkit/attkit/internal/codeobject"
	"github.com/attkit/attkit/internal/manifest"
)

// kernelSlots is how many kernels a process may load in its life. The counters
// of slots that are never used take no memory.
const kernelSlots = 1 << 22

// argumentLimit is how many bytes of a launch's arguments are saved. Any pipe has
// room for them.
const argumentLimit = 4096

// peer is the connection to the tool in one process.
type peer interface {
	io.ReadWriteCloser
	CloseRead() error
	writeWithFile(data []byte, file *os.File) error
}

type socketPeer struct{ *net.UnixConn }

func (s socketPeer) writeWithFile(data []byte, file *os.File) error {
	return system.SendWithFile(s.UnixConn, data, file)
}

// process serves the tool from one initialisation of HSA to its end.
type process struct {
	session *Session
	options *Options
	log     *slog.Logger
	peer    peer
	busy    sync.Mutex // guards the rest until the process has ended

	pid                int
	system             System
	aqlprofile         string
	aqlprofileErr      error
	counters           *os.File // shared with the tool; set under the session's mutex
	gpus               map[uint64]*gpuAgent
	objects            map[uint64]*gpuAgent // by code object id
	kernels            []kernel             // by counter slot
	output             output
	traces             []Trace
	saveLater          *time.Timer
	picked, savedPicks uint64   // launches that were to be traced, and that were
	aimed              []string // says where each trace went that did not use its GPU's plan
	troubled           bool     // a problem has been reported that explains missing traces
}

// kernel is one kernel symbol as loaded on one GPU.
type kernel struct {
	symbol   string
	object   uint64
	gpu      *gpuAgent
	selected bool
	launches uint64 // known once the process has ended
	traced   uint64 // launches in saved traces
	aim      *plan  // for its next trace, if an earlier one missed
	retries  uint64 // how many spare launches may still be traced
}

func kernelName(symbol string) string {
	if symbol == "" {
		return "(unknown kernel)"
	}
	return codeobject.Demangle(symbol)
}

func newProcess(s *Session, connection peer) *process {
	return &process{
		session: s, options: &s.options, log: s.log, peer: connection,
		gpus: map[uint64]*gpuAgent{}, objects: map[uint64]*gpuAgent{},
		kernels: make([]kernel, 1), // slot 0 counts the kernels that were never announced
	}
}

func (p *process) serve() {
	defer p.peer.Close()
	var err error
	for reader := wire.NewReader(p.peer); err == nil; {
		var message wire.Message
		message, err = reader.Next()
		if err == nil {
			p.busy.Lock()
			err = p.handle(message)
			p.busy.Unlock()
		}
	}
	p.busy.Lock()
	defer p.busy.Unlock()
	p.log.Info("connection ended", "reason", err)
	if !isHangUp(err) {
		p.fail(Problem{"the tool library and attcapture misunderstood each other: " + err.Error(), reportRemedy})
	}
	p.finish()
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)
}

func (p *process) handle(m wire.Message) error {
	if greeted := p.counters != nil; greeted == (m.Kind == wire.Hello) {
		return fmt.Errorf("message of kind %d out of turn", m.Kind)
	}
	if m.Payload != nil || m.Kind == wire.End {
		defer time.AfterFunc(p.options.Watchdog, p.warnOfSlowFolder).Stop()
	}
	switch m.Kind {
	case wire.Hello:
		return p.greet(m)
	case wire.Variable:
		return p.addVariable(m.Words[0], string(m.Bytes))
	case wire.Describe:
		return p.reply(attributes[m.Words[0]], nil)
	case wire.Values:
		return p.system.add(m.Words[0], m.Words[1], m.Bytes)
	case wire.CodeObject:
		return p.addCodeObject(m)
	case wire.Kernels:
		return p.addKernels(m.Words[0], m.Bytes)
	case wire.Note:
		p.note(m.Words[0], m.Words[1], m.Words[2], string(m.Bytes))
		return nil
	}
	g, err := p.gpu(m.Words[0])
	if err != nil {
		return err
	}
	switch {
	case m.Kind == wire.Plan:
		return p.reply(p.planGPU(g), nil)
	case m.Kind == wire.Lock && g.plan != nil && g.recording == nil:
		return p.beginTrace(g, m.Words[1], m.Words[2] != 0, m.Words[3] != 0)
	case g.recording == nil || m.Kind == wire.Lock:
		return fmt.Errorf("message of kind %d out of turn", m.Kind)
	case m.Kind == wire.Dispatch:
		return p.addDispatch(g, m.Words, m.Bytes)
	case m.Kind == wire.Stream:
		return p.addStream(g, m.Words[1], m.Payload)
	}
	return p.reply(p.endTrace(g, m.Words[1], m.Words[2], m.Bytes), nil)
}

func (p *process) warnOfSlowFolder() {
	p.session.warnNow(Problem{
		fmt.Sprintf("the program has waited %v for a file in %s", p.options.Watchdog, p.options.Folder),
		"choose a folder on a local disk with --output, or raise --watchdog",
	})
}

func (p *process) reply(words []uint64, payload []byte) error {
	_, err := p.peer.Write(wire.Encode(0, words, payload))
	return err
}

func (p *process) greet(m wire.Message) error {
	if m.Words[0] != wire.Version {
		return fmt.Errorf("protocol version %d", m.Words[0])
	}
	p.pid = int(m.Words[1] & 0x7fffffff)
	p.system.Runtime = string(m.Bytes)
	p.log = p.log.With("pid", p.pid)
	p.log.Info("tool loaded", "runtime", describeLibrary(p.system.Runtime), "root_major", m.Words[2],
		"core_major", m.Words[3], "core_size", m.Words[4], "amd_major", m.Words[5], "amd_size", m.Words[6], "amd_step", m.Words[7])
	p.output = newOutput(p.session, p.pid)
	if !p.options.CountOnly {
		p.chooseAqlprofile()
	}

	if err := p.shareMemory(); err != nil {
		return err
	}
	names := strings.Join(append([]string{p.aqlprofile}, p.options.rankVariables()...), "\x00") + "\x00"
	return p.peer.writeWithFile(wire.Encode(0, p.options.toolSettings(), []byte(names)), p.counters)
}

var sharedBytes = int64(binary.Size(wire.Shared{}) + kernelSlots*binary.Size(wire.KernelState{}))

func (p *process) shareMemory() (err error) {
	p.session.mutex.Lock()
	defer p.session.mutex.Unlock()
	if p.counters, err = system.MemoryFile("attcapture-launches"); err != nil {
		return err
	}
	return errors.Join(p.counters.Truncate(sharedBytes), p.tellTriggers())
}

// tellTriggers needs the session's mutex.
func (p *process) tellTriggers() error {
	_, err := p.counters.WriteAt(binary.LittleEndian.AppendUint64(nil, p.session.triggers), 0)
	return err
}

func (p *process) chooseAqlprofile() {
	if p.options.Aqlprofile != "" {
		p.aqlprofile = realPath(p.options.Aqlprofile)
	} else {
		p.aqlprofile, p.aqlprofileErr = p.session.machine.findAqlprofile(p.system.Runtime)
		if p.aqlprofileErr != nil {
			return // it matters only if the process creates a queue
		}
	}
	p.log.Info("aqlprofile", "library", describeLibrary(p.aqlprofile))
}

// toolSettings returns the tool's struct settings.
func (o *Options) toolSettings() []uint64 {
	words := []uint64{
		word(o.CountOnly), word(o.SerializeAll), uint64(max(1, o.ConsecutiveKernels)), word(o.SelectedRegions), word(o.AwaitTrigger),
		word(o.aimsAgain()) * spareLaunches, word(!o.OmitArguments) * argumentLimit, uint64(o.Watchdog.Milliseconds()), kernelSlots,
	}
	for _, r := range o.Iterations {
		words = append(words, r.First, r.Last)
	}
	return append(words, 0, 0)
}

func (p *process) addCodeObject(m wire.Message) error {
	id := m.Words[0]
	g, err := p.gpu(m.Words[1])
	if err != nil {
		return err
	}
	p.objects[id] = g
	uri, _ := binary.Append(nil, binary.LittleEndian, m.Words[4:])
	object := manifest.CodeObject{ID: id, Agent: g.number, URI: beforeNUL(uri), LoadAddress: m.Words[2], LoadSize: m.Words[3]}
	p.log.Info("code object", "id", id, "gpu", g.GPUIndex, "address", hex(object.LoadAddress), "size", object.LoadSize, "uri", object.URI)
	if !g.selected {
		return nil
	}
	return p.saved(p.output.addCodeObject(object, g.Name, m.Payload))
}

// saved deals with the result of writing a file. A full disk must not end the
// connection, since later files may fit.
func (p *process) saved(err error) error {
	if err != nil && !isHangUp(err) {
		p.fail(folderProblem(p.options.Folder, err))
		return nil
	}
	return err
}

func (p *process) addKernels(object uint64, names []byte) error {
	g := p.objects[object]
	if g == nil || len(p.kernels)+bytes.Count(names, []byte{0}) > kernelSlots {
		return errors.New("malformed list of kernels")
	}
	var answers []byte
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		k := kernel{symbol: strings.TrimSuffix(name, ".kd"), object: object, gpu: g}
		k.selected = p.options.selectsKernel(k.symbol)
		p.kernels = append(p.kernels, k)
		answer := byte(0)
		if k.selected && g.selected {
			answer = 1
		}
		answers = append(answers, answer)
	}
	return p.reply(nil, answers)
}

func (p *process) finish() {
	for _, g := range p.gpus {
		if g.recording != nil {
			p.endTrace(g, wire.Abandoned, 0, nil)
		}
	}
	if p.counters == nil {
		return
	}
	defer p.counters.Close()
	var shared wire.Shared
	states, memory := make([]wire.KernelState, len(p.kernels)), io.NewSectionReader(p.counters, 0, sharedBytes)
	if err := errors.Join(binary.Read(memory, binary.LittleEndian, &shared), binary.Read(memory, binary.LittleEndian, states)); err != nil {
		p.fail(Problem{"the launch counts cannot be read: " + err.Error(), reportRemedy})
	}
	p.picked = shared.Picked
	for slot, state := range states {
		p.kernels[slot].launches = state.Launches
	}
	_ = p.saved(p.output.close())
}

func word(flag bool) uint64 {
	if flag {
		return 1
	}
	return 0
}

func hex(value uint64) string { return fmt.Sprintf("%#x", value) }
