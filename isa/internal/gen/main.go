// Gen writes the tables of package isa. It learns them from outside, by having
// llvm-objdump disassemble words made for the purpose:
//
//  1. Package survey finds the opcodes, and a seed instruction for each.
//  2. Every bit of a seed is flipped in turn. What changes in the text shows
//     which bits hold each operand, its sign, and each modifier.
//  3. A few constants put in each source show its number type.
//  4. Modifiers of few bits, and the sizes of operands that depend on other
//     fields, are read for every value and kept as look-up tables.
//
// Whatever it cannot explain is an error. It takes a few minutes:
//
//	go generate ./isa
package main

import (
	"errors"
	"flag"
	"log"
	"sync"

	"github.com/attkit/attkit/isa/internal/survey"
)

func main() {
	dir := flag.String("o", ".", "folder of package isa")
	flag.Parse()
	log.SetFlags(0)

	learned := make([][]*opcode, len(survey.Targets))
	errs := make([]error, len(survey.Targets))
	var group sync.WaitGroup
	turns := make(chan struct{}, 2) // a target takes some hundred megabytes
	for i, t := range survey.Targets {
		group.Go(func() {
			turns <- struct{}{}
			learned[i], errs[i] = learnTarget(t)
			log.Printf("%s: %d opcodes", t.Name, len(learned[i]))
			<-turns
		})
	}
	group.Wait()
	if err := errors.Join(errs...); err != nil {
		log.Fatal(err)
	}
	sets := map[string][]*opcode{}
	for i, t := range survey.Targets {
		sets[t.Name] = learned[i]
	}
	derive(sets)
	if err := emit(*dir, sets); err != nil {
		log.Fatal(err)
	}
}
