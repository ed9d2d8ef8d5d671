// Package inlinestack is the text form of an instruction's source position that JSON,
// tables and viewer directories share: "file:line -> file:line", innermost first.
package inlinestack

import (
	"strconv"
	"strings"

	"github.com/attkit/attkit/addresstable"
)

const (
	separator = " -> "
	maxFrames = 1024
)

// Format writes frames as text.
func Format(frames []addresstable.Frame) string {
	parts := make([]string, len(frames))
	for i, frame := range frames {
		parts[i] = frame.File + ":" + strconv.Itoa(frame.Line)
	}
	return strings.Join(parts, separator)
}

// Parse reads the file and line of each frame.
func Parse(stack string) (frames []addresstable.Frame) {
	for part := range strings.SplitSeq(stack, separator) {
		colon := strings.LastIndexByte(part, ':')
		if colon < 0 || len(frames) == maxFrames {
			continue
		}
		line, _ := strconv.ParseUint(strings.TrimSpace(part[colon+1:]), 10, 31) // "?" is line 0
		frames = append(frames, addresstable.Frame{File: part[:colon], Line: int(line)})
	}
	return frames
}

// Short cuts a stack to the innermost file's name and line.
func Short(stack string) string {
	innermost, _, _ := strings.Cut(stack, separator)
	return innermost[strings.LastIndexAny(innermost, `/\`)+1:]
}
