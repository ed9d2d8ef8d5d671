// Package results lays an analysis result out as tables, with the names that
// its JSON has. Each list of structs becomes a table. A struct within a row gives
// columns with a prefix, and a list within a row gives a table of its own, whose
// first column is the number of that row. The tags "unit" and "doc" describe a column.
package results

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	att "github.com/attkit/attkit"
	"github.com/attkit/attkit/internal/staging/guard"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/record"
)

// A layout says how the values of one type become the rows of a table.
type layout struct {
	schema table.Schema
	// paths has the field indices that lead to each column's value.
	paths    [][]int
	byName   map[string]int
	extras   []Extra
	children []child
	// linked is set if the first column is the parent's row, and numbered if the
	// table is a list of numbers, each with its position.
	linked, numbered bool
	builder          *table.Builder
	rows             int64
}

type child struct {
	path []int
	*layout
}

var diagnosticType = reflect.TypeFor[att.Diagnostic]()

// Write writes the lists of a result, which is a struct or points to one, as
// tables whose names begin with name. It returns the names. The files appear only
// if all of them could be written. The extension may be nil.
func Write(dir, name string, result any, format table.Format, extension Extension) ([]string, error) {
	root, value, err := layOut(name, result, extension)
	if err != nil {
		return nil, err
	}
	out, err := guard.Begin(dir, nil)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	all := root.descendants()
	names := make([]string, len(all))
	for i, l := range all {
		for _, extra := range l.extras {
			l.schema.Columns = append(l.schema.Columns, extra.Column)
		}
		if l.builder, err = table.Create(out, &l.schema, format); err != nil {
			return nil, err
		}
		names[i] = l.schema.Name
	}
	root.eachChild(value, nil, writeRow)
	for _, l := range all {
		if err := l.builder.Close(); err != nil {
			return nil, err
		}
	}
	return names, out.Commit()
}

func layOut(name string, result any, extension Extension) (*layout, reflect.Value, error) {
	value := reflect.Indirect(reflect.ValueOf(result))
	root := &layout{schema: table.Schema{Name: name}}
	err := root.addFields(value.Type(), nil, field{})
	if err == nil && extension != nil {
		root.extend(extension, nil)
	}
	return root, value, err
}

func (l *layout) descendants() (all []*layout) {
	for _, c := range l.children {
		all = append(append(all, c.layout), c.descendants()...)
	}
	return all
}

// A field is a value in a row, described by its own tags and those of the structs around it.
type field struct {
	names, docs []string
	// unit is the innermost one given, so that a statistic has that of its values.
	unit     string
	nullable bool
}

func (at field) enter(f reflect.StructField, name string) field {
	if !f.Anonymous {
		at.names = append(slices.Clip(at.names), name)
	}
	if doc := f.Tag.Get("doc"); doc != "" {
		at.docs = append(slices.Clip(at.docs), doc)
	}
	at.unit = cmp.Or(f.Tag.Get("unit"), at.unit)
	at.nullable = at.nullable || f.Type.Kind() == reflect.Pointer
	return at
}

func (l *layout) addFields(t reflect.Type, path []int, at field) error {
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "-" || !f.IsExported() {
			continue
		}
		path, inner, kind := append(slices.Clone(path), f.Index...), at.enter(f, name), f.Type
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		var err error
		switch {
		case kind.Kind() == reflect.Struct:
			err = l.addFields(kind, path, inner)
		case kind.Kind() == reflect.Slice && kind.Elem().Kind() != reflect.String:
			err = l.addChild(cmp.Or(f.Tag.Get("table"), name), kind.Elem(), path, field{}.enter(f, name))
		case l.schema.Doc != "": // the result's own figures are in no table
			err = l.addColumn(kind, path, inner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *layout) addChild(name string, element reflect.Type, path []int, list field) error {
	c := &layout{byName: map[string]int{}, linked: l.schema.Doc != "", numbered: element.Kind() != reflect.Struct}
	c.schema.Name = l.schema.Name + "_" + name
	if name == l.schema.Name {
		c.schema.Name = name
	}
	c.schema.Doc = "One row for each of the " + strings.ReplaceAll(name, "_", " ") + " in " + l.schema.Name
	l.children = append(l.children, child{path, c})
	if c.linked {
		c.schema.Columns = []table.Column{{Name: "parent_row", Type: table.Int64, Unit: "index", Doc: "Row of " + l.schema.Name + ", from 0"}}
	}
	switch {
	case c.numbered:
		c.schema.Columns = append(c.schema.Columns, table.Column{
			Name: "point", Type: table.Int64, Unit: "index", Doc: "Position in the series; its time is origin + point × step",
		})
		return c.addColumn(element, nil, list)
	case element == diagnosticType:
		element = reflect.TypeFor[record.DiagnosticRow]()
	}
	return c.addFields(element, nil, field{})
}

func (l *layout) addColumn(t reflect.Type, path []int, at field) error {
	column := table.Column{Name: strings.Join(at.names, "_"), Unit: at.unit, Doc: strings.Join(at.docs, ": "), Nullable: at.nullable}
	if column.Unit == "" || len(at.docs) < len(at.names) {
		return fmt.Errorf("the column %s of the table %s has no description", column.Name, l.schema.Name)
	}
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()), kind == reflect.String, kind == reflect.Slice, kind == reflect.Array:
		column.Type = table.String
	case kind == reflect.Bool:
		column.Type = table.Bool
	case kind == reflect.Float64:
		column.Type = table.Float64
	case kind == reflect.Uint64:
		column.Type = table.Uint64
	default:
		column.Type = table.Int64
	}
	l.byName[column.Name] = len(l.paths)
	l.schema.Columns, l.paths = append(l.schema.Columns, column), append(l.paths, path)
	return nil
}

// follow returns the value at a path, or the zero Value if a pointer on it is nil.
func follow(value reflect.Value, path []int) reflect.Value {
	for _, index := range path {
		if value = reflect.Indirect(value.Field(index)); !value.IsValid() {
			break
		}
	}
	return value
}

// eachChild visits the rows of a value's lists, each before those of its own lists.
func (l *layout) eachChild(value reflect.Value, parent *Row, visit func(row *Row, parent int64, position int)) {
	for _, c := range l.children {
		list, row := follow(value, c.path), &Row{Parent: parent, layout: c.layout}
		for i := 0; list.IsValid() && i < list.Len(); i++ {
			if row.Value = list.Index(i); row.Value.Type() == diagnosticType {
				row.Value = reflect.ValueOf(row.Value.Interface().(att.Diagnostic).Row())
			}
			visit(row, l.rows, i)
			c.eachChild(row.Value, row, visit)
			c.rows++
		}
	}
}

func writeRow(row *Row, parent int64, position int) {
	l := row.layout
	b, columns := l.builder, l.schema.Columns[len(l.schema.Columns)-len(l.extras)-len(l.paths):]
	if l.linked {
		b.Int(parent)
	}
	if l.numbered {
		b.Int(int64(position))
	}
	for i, path := range l.paths {
		switch value := follow(row.Value, path); {
		case !value.IsValid():
			b.Null()
		case columns[i].Type == table.String:
			b.String(text(value))
		case value.CanInt():
			b.Int(value.Int())
		case value.CanUint():
			b.Uint(value.Uint())
		case value.CanFloat():
			b.Float(value.Float())
		default:
			b.Bool(value.Bool())
		}
	}
	for _, extra := range l.extras {
		value, known := extra.Of(row)
		b.IntIf(known, value)
	}
	b.End()
}

// text joins the items of a short list with commas.
func text(value reflect.Value) string {
	if value.Kind() != reflect.Slice && value.Kind() != reflect.Array {
		return fmt.Sprint(value.Interface())
	}
	items := make([]string, value.Len())
	for i := range items {
		items[i] = text(value.Index(i))
	}
	return strings.Join(items, ",")
}
