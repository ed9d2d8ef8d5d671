// Package wire is the launcher's end of the protocol between it and the tool
// library, whose end is link.h. The tool always speaks first.
//
// A message is a header (kind and word count as 32-bit numbers, then the payload
// size as a 64-bit one), that many 64-bit words, and the payload, all little
// endian. A reply has the same form, with kind 0.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Version is the first word of Hello.
const Version = 2

// Limits on what is held in memory. Streamed payloads have none.
const (
	MaxWords = 1 << 20
	MaxBytes = 256 << 20
)

// Kind says what a message is.
type Kind uint32

// Each comment gives a message's words; its payload; and its reply, if it has one.
const (
	// Hello: version, pid, root major, core major and size, AMD major, size and
	// step; the runtime's path. Reply: struct settings; aqlprofile's path and the
	// names of variables, each ending in NUL; and the descriptor of struct shared.
	Hello Kind = iota + 1
	// Describe: subject. Reply: the attributes to read.
	Describe
	// Values: subject, handle; ValueSize bytes for each attribute. An ISA or a pool
	// belongs to the agent before it.
	Values
	// Plan: agent. Reply: struct plan, or nothing to leave the GPU alone.
	Plan
	// CodeObject: id, agent, load delta, load size, the URI padded with NULs; the image.
	CodeObject
	// Kernels: code object; names that end in NUL, which take the next counter
	// slots. Reply: a byte for each, 1 to select it.
	Kernels
	// Lock: agent, counter slot, whether the trace can be aimed, whether the launch is
	// a spare. Reply: an order, or nothing while another process has the GPU.
	Lock
	// Dispatch: struct dispatch_record; the kernel's arguments.
	Dispatch
	// Stream: agent, engine; the trace data.
	Stream
	// End: agent, outcome, aqlprofile's status; the control buffer. Reply, once the files
	// are written: nothing, or whether the kernel's later traces need aiming and how
	// many spare launches it needs.
	End
	// Note: kind, agent, value; text.
	Note
	// Variable: the index of its name in the reply to Hello; its value.
	Variable
)

var leastWords = map[Kind]int{
	Hello: 8, Describe: 1, Values: 2, Plan: 1, CodeObject: 4, Kernels: 1,
	Lock: 4, Dispatch: DispatchWords, Stream: 2, End: 3, Note: 3, Variable: 1,
}

// DispatchWords is the number of words in Dispatch before the ids of code objects.
const DispatchWords = 13

// Shared is the beginning of the memory that the tool and the launcher share. A
// KernelState for each counter slot follows it.
type Shared struct{ Triggers, Picked uint64 }

// KernelState is what the tool keeps of one kernel.
type KernelState struct {
	Launches uint64
	_        [2]uint64
}

// The orders that answer Lock.
const (
	TraceAsUsual = iota
	TraceAimed   // a struct plan follows
	LetPass
)

// ValueSize is the room for one attribute in Values.
const ValueSize = 256

// The subjects of Describe and Values.
const (
	SubjectSystem = iota
	SubjectAgent
	SubjectISA
	SubjectPool
)

// The outcomes in End.
const (
	Complete  = iota
	CutShort  // fewer consecutive kernels ran than were asked for
	Abandoned // there is no data
)

// The kinds of Note.
const (
	NoteCall = iota + 1 // the value is a status, and the text says of what
	NoteUnsupportedRuntime
	NoteReinitialized
	NoteAqlprofileUnloadable // the text is the dynamic loader's
	NoteAqlprofileUnreachable
	NoteTwoRuntimes       // the text is the path of the second
	NoteAqlprofileRefused // the value is a status, and the text aqlprofile's
	NoteCooperativeQueue
	NoteUnknownQueue // the value is the descriptor's version
	NoteStuck        // the value is the kernel's counter slot
	NoteReady
	NoteNotBegun  // as NoteStuck
	NoteLockedOut // as NoteStuck
	NoteSlowSetup
	NoteSlowCopy
)

// Message is one message. It has at least the words that its kind requires.
type Message struct {
	Kind  Kind
	Words []uint64
	// Bytes is the payload, except for CodeObject and Stream.
	Bytes []byte
	// Payload is theirs, valid until the next message is read. If it is cut off,
	// it ends with io.ErrUnexpectedEOF.
	Payload io.Reader
}

// Reader reads messages.
type Reader struct{ payload payload }

// NewReader returns a Reader of the messages in r.
func NewReader(r io.Reader) *Reader { return &Reader{payload{source: bufio.NewReader(r)}} }

// Next returns the next message, or io.EOF if the input ends between two.
func (r *Reader) Next() (Message, error) {
	if _, err := io.Copy(io.Discard, &r.payload); err != nil {
		return Message{}, err
	}
	var header struct {
		Kind      Kind
		WordCount uint32
		Size      uint64
	}
	if err := binary.Read(r.payload.source, binary.LittleEndian, &header); err != nil {
		return Message{}, err
	}
	least, known := leastWords[header.Kind]
	streamed := header.Kind == CodeObject || header.Kind == Stream
	if !known || int64(header.WordCount) < int64(least) || header.WordCount > MaxWords || !streamed && header.Size > MaxBytes {
		return Message{}, fmt.Errorf("malformed message of kind %d, with %d words and %d bytes", header.Kind, header.WordCount, header.Size)
	}

	m := Message{Kind: header.Kind, Words: make([]uint64, header.WordCount)}
	r.payload.left = 8 * uint64(header.WordCount)
	if err := binary.Read(&r.payload, binary.LittleEndian, m.Words); err != nil {
		return Message{}, err
	}
	r.payload.left = header.Size
	if streamed {
		m.Payload = &r.payload
		return m, nil
	}
	var err error
	m.Bytes, err = io.ReadAll(&r.payload)
	return m, err
}

type payload struct {
	source *bufio.Reader
	left   uint64
}

func (p *payload) Read(buffer []byte) (int, error) {
	if p.left == 0 {
		return 0, io.EOF
	}
	n, err := p.source.Read(buffer[:min(uint64(len(buffer)), p.left)])
	p.left -= uint64(n)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Encode returns a message, or with kind 0 a reply.
func Encode(kind Kind, words []uint64, payload []byte) []byte {
	out := binary.LittleEndian.AppendUint32(nil, uint32(kind))
	out = binary.LittleEndian.AppendUint32(out, uint32(len(words)))
	out = binary.LittleEndian.AppendUint64(out, uint64(len(payload)))
	for _, word := range words {
		out = binary.LittleEndian.AppendUint64(out, word)
	}
	return append(out, payload...)
}
