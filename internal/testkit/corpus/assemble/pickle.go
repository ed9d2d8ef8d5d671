package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// An object is any Python value that can change after it is made: a list, a dict
// or an instance of a class. Other values are int64, string, []byte, tuple or nil.
type object struct {
	class  string
	items  []any
	fields map[string]any
}

type tuple []any

// An unpickler reads the opcodes that tinygrad's profiles use, of protocol 4.
// It calls nothing that a pickle names.
type unpickler struct {
	rest  []byte
	stack []any
	marks []int
	memo  []any
}

func unpickle(data []byte) (value any, err error) {
	// A damaged pickle runs off the data or the stack, or has a value of another type.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("damaged pickle: %v", fault)
		}
	}()
	u := unpickler{rest: slices.Clip(data)}
	for len(u.rest) > 0 {
		op := u.take(1)[0]
		if op == '.' { // STOP
			return u.pop(), nil
		}
		if !u.literal(op) && !u.compound(op) {
			return nil, fmt.Errorf("pickle opcode %#x is not supported", op)
		}
	}
	return nil, errors.New("the pickle has no end")
}

func (u *unpickler) literal(op byte) (known bool) {
	switch op {
	case 0x80: // PROTO
		u.take(1)
	case 0x95: // FRAME
		u.take(8)
	case 'N', 0x88, 0x89: // NONE, and the two booleans, which nothing here reads
		u.push(nil)
	case 'G': // BINFLOAT, likewise
		u.take(8)
		u.push(nil)
	case 'K': // BININT1
		u.push(u.unsigned(1))
	case 'M': // BININT2
		u.push(u.unsigned(2))
	case 'J': // BININT
		u.push(u.signed(4))
	case 0x8a: // LONG1
		u.push(u.signed(u.unsigned(1)))
	case 0x8c: // SHORT_BINUNICODE
		u.push(string(u.take(u.unsigned(1))))
	case 'X': // BINUNICODE
		u.push(string(u.take(u.unsigned(4))))
	case 'C': // SHORT_BINBYTES
		u.push(u.take(u.unsigned(1)))
	case 'B': // BINBYTES
		u.push(u.take(u.unsigned(4)))
	case 0x94: // MEMOIZE
		u.memo = append(u.memo, u.top())
	case 'h': // BINGET
		u.push(u.memo[u.unsigned(1)])
	case 'j': // LONG_BINGET
		u.push(u.memo[u.unsigned(4)])
	default:
		return false
	}
	return true
}

func (u *unpickler) compound(op byte) (known bool) {
	switch op {
	case '(': // MARK
		u.marks = append(u.marks, len(u.stack))
	case ')': // EMPTY_TUPLE
		u.push(tuple{})
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		u.push(u.popN(int(op - 0x84)))
	case 't': // TUPLE
		u.push(u.popMarked())
	case ']', '}': // EMPTY_LIST, EMPTY_DICT
		u.push(&object{fields: map[string]any{}})
	case 'a': // APPEND
		u.extend(u.popN(1))
	case 'e': // APPENDS
		u.extend(u.popMarked())
	case 's': // SETITEM
		u.set(u.popN(2))
	case 'u': // SETITEMS
		u.set(u.popMarked())
	case 0x93: // STACK_GLOBAL; a class is known by its bare name
		u.push(u.popN(2)[1])
	case 'R', 0x81: // REDUCE, NEWOBJ
		u.push(construct(u.popN(2)))
	case 'b': // BUILD
		state, isDict := u.pop().(*object)
		if isDict {
			u.top().(*object).fields = state.fields
		}
	default:
		return false
	}
	return true
}

// construct stands in for a call, given the class and its arguments.
func construct(call tuple) any {
	class, _ := call[0].(string)
	if arguments := call[1].(tuple); class == "bytearray" && len(arguments) == 1 {
		return arguments[0]
	}
	return &object{class: class, fields: map[string]any{}}
}

func (u *unpickler) extend(items tuple) {
	list := u.top().(*object)
	list.items = append(list.items, items...)
}

// set keeps the pairs whose key is a string.
func (u *unpickler) set(pairs tuple) {
	for pair := range slices.Chunk(pairs, 2) {
		if key, ok := pair[0].(string); ok {
			u.top().(*object).fields[key] = pair[1]
		}
	}
}

func (u *unpickler) take(n int64) []byte {
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

// unsigned reads n bytes, of which the low 8 count.
func (u *unpickler) unsigned(n int64) int64 {
	var word [8]byte
	copy(word[:], u.take(n))
	return int64(binary.LittleEndian.Uint64(word[:]))
}

func (u *unpickler) signed(n int64) int64 {
	spare := 64 - 8*min(n, 8)
	return u.unsigned(n) << spare >> spare
}

func (u *unpickler) push(value any) { u.stack = append(u.stack, value) }
func (u *unpickler) top() any       { return u.stack[len(u.stack)-1] }
func (u *unpickler) pop() any       { return u.popN(1)[0] }

func (u *unpickler) popN(n int) tuple {
	from := len(u.stack) - n
	values := slices.Clone(u.stack[from:])
	u.stack = u.stack[:from]
	return values
}

func (u *unpickler) popMarked() tuple {
	mark := u.marks[len(u.marks)-1]
	u.marks = u.marks[:len(u.marks)-1]
	return u.popN(len(u.stack) - mark)
}
