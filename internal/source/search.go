package source

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attkit/attkit/internal/files"
	"github.com/attkit/attkit/record"
)

// HeadSize is enough of a file to tell its format.
const HeadSize = 64

// A Format finds the dispatches that one kind of input holds.
type Format struct {
	// Extension, if set, ends the names of its traces, in lower case.
	Extension string
	// Claim, if set, takes the files that are the format's by their names alone.
	// All formats claim before any opens.
	Claim func(*Search)
	// Open returns the format's dispatches. It reports a bad file and goes on.
	Open func(*Search) []*Dispatch
}

// Options supply the code that the inputs lack. They are as in att.Options.
type Options struct {
	Loads []Load
	Code  []string
}

// A Load converts from att.Load.
type Load struct {
	Path    string
	Address uint64
}

// A Problem is a diagnostic about a file or folder.
type Problem struct {
	record.Diagnostic
	Path string
}

// A Search is one look for dispatches in a set of files.
type Search struct {
	Files *files.Set
	// Found has the dispatches of the formats that have opened so far.
	Found    []*Dispatch
	Problems []Problem
	// Given has the user's placements, and UserCode the objects of Options.Code.
	Given    []Placement
	UserCode []*ObjectFile
	// Sniffing is set if no file is named like a trace, so that any may be one.
	Sniffing bool
	// PassedOver is set if a dispatch lies beside the chosen ones, and was not chosen.
	PassedOver bool

	extensions []string
	claimed    map[*files.File]bool
	objects    map[string]*ObjectFile
}

// Find lets each format find its dispatches, and leaves them in order of process,
// GPU and id. It fails only for code that the user named and that cannot be read.
func Find(set *files.Set, options Options, formats []Format) (*Search, error) {
	s := &Search{Files: set, claimed: map[*files.File]bool{}, objects: map[string]*ObjectFile{}}
	if err := s.readUserCode(options); err != nil {
		return nil, err
	}
	for _, problem := range set.Problems {
		s.Report(problem.Path, record.Error, record.Unreadable, problem.Err)
	}
	for _, folder := range set.Copies {
		s.reportCopy(folder.Path, folder.Original, files.Same)
	}
	for _, format := range formats {
		if format.Extension != "" {
			s.extensions = append(s.extensions, format.Extension)
		}
	}
	for _, folder := range set.Folders {
		s.dropMarkedCopies(folder)
	}
	for _, format := range formats {
		if format.Claim != nil {
			format.Claim(s)
		}
	}
	for _, folder := range set.Folders {
		s.dropRenamedCopies(folder)
	}
	s.Sniffing = len(set.Problems) == 0 && !slices.ContainsFunc(set.Folders, func(folder *files.Folder) bool {
		return slices.ContainsFunc(folder.Files, s.namedLikeTrace)
	})
	for _, format := range formats {
		for _, d := range format.Open(s) {
			if d.Chosen() {
				s.Found = append(s.Found, d)
			} else {
				s.PassedOver = true
			}
		}
	}
	s.nameOtherFiles()
	for _, d := range s.Found {
		slices.SortStableFunc(d.Streams, func(a, b *Stream) int { return cmp.Compare(a.SE, b.SE) })
	}
	slices.SortStableFunc(s.Found, func(a, b *Dispatch) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.ID, b.ID))
	})
	return s, nil
}

// Claim keeps a file from the other formats.
func (s *Search) Claim(file *files.File) { s.claimed[file] = true }

// Claimed reports whether a format has claimed a file.
func (s *Search) Claimed(file *files.File) bool { return s.claimed[file] }

// MayBeTrace reports whether a file that no format has claimed is worth a look inside.
func (s *Search) MayBeTrace(file *files.File) bool {
	return !s.claimed[file] && (s.namedLikeTrace(file) || s.Sniffing && file.Chosen)
}

func (s *Search) namedLikeTrace(file *files.File) bool {
	return file.Chosen && (file.Named && !s.claimed[file] || s.hasTraceExtension(file))
}

func (s *Search) hasTraceExtension(file *files.File) bool {
	return slices.Contains(s.extensions, strings.ToLower(filepath.Ext(file.Original)))
}

// Report adds a problem.
func (s *Search) Report(path string, severity record.Severity, kind record.DiagnosticKind, err error) {
	s.Problems = append(s.Problems, Problem{record.Diagnosticf(severity, kind, "%v", err), path})
}
