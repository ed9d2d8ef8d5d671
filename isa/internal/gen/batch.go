package main

import (
	"errors"
	"fmt"
	"iter"

	"github.com/attkit/attkit/isa/internal/encoding"
	"github.com/attkit/attkit/isa/internal/objdump"
	"github.com/attkit/attkit/isa/internal/survey"
)

// An opcode is what has been learned of one opcode of one target.
type opcode struct {
	*survey.Opcode
	forms [2][encoding.NumVariants]*form // in wave32 and, where that differs, in wave64
}

// A question is some probes and, once LLVM has run, its answers.
type question struct {
	probes []encoding.Words
	lines  []objdump.Line
}

func learnTarget(t survey.Target) ([]*opcode, error) {
	found, err := survey.Opcodes(t)
	if err != nil {
		return nil, err
	}
	type key struct {
		format encoding.Format
		number int
	}
	var all []*opcode
	owners := map[key]*opcode{}
	for _, op := range found {
		if op.Variant == encoding.Plain {
			all = append(all, &opcode{Opcode: op})
			owners[key{op.Layout.Format, op.Number}] = all[len(all)-1]
		}
	}

	var errs []error
	shared := map[string]*table{}
	for wave := range 2 {
		if wave == 1 && !t.HasWave64() {
			break
		}
		var lessons []iter.Seq[*question]
		for _, op := range found {
			lessons = append(lessons, func(yield func(*question) bool) {
				l := learner{Opcode: op, yield: yield, shared: shared}
				f, err := l.learn(wave == 1)
				if err != nil {
					errs = append(errs, fmt.Errorf("%v: %w", op, err))
				}
				owners[key{op.Layout.Format, op.Number}].forms[wave][op.Variant] = f
			})
		}
		if err := teach(t, wave == 1, lessons); err != nil {
			return nil, err
		}
	}
	return all, errors.Join(errs...)
}

// teach runs lessons side by side as coroutines, so that one run of LLVM
// answers the next question of them all.
func teach(t survey.Target, wave64 bool, lessons []iter.Seq[*question]) error {
	var running []func() (*question, bool)
	for _, lesson := range lessons {
		next, _ := iter.Pull(lesson) // each runs to its end, unless the program fails
		running = append(running, next)
	}
	for {
		var questions []*question
		var probes []encoding.Words
		for _, next := range running {
			if q, ok := next(); ok {
				questions, probes = append(questions, q), append(probes, q.probes...)
			}
		}
		if questions == nil {
			return nil
		}
		lines, err := t.Probe(wave64, probes)
		if err != nil {
			return err
		}
		for _, q := range questions {
			q.lines, lines = lines[:len(q.probes)], lines[len(q.probes):]
		}
	}
}
