package results

import (
	"reflect"
	"slices"

	"github.com/attkit/attkit/internal/table"
)

// An Extension returns further columns for a table. around has the tables whose rows hold
// its rows, the nearest first.
type Extension func(own *table.Schema, around []*table.Schema) []Extra

// An Extra is a column of integers that is worked out from a row.
type Extra struct {
	table.Column
	Of func(*Row) (value int64, known bool)
}

// A Row is a row of a result's table.
type Row struct {
	// Value is the item of the result's list.
	Value reflect.Value
	// Parent is the row that holds the list, if any.
	Parent *Row

	layout *layout
}

// Own returns the value in a column. It is the zero Value for a null, and if there is no such column.
func (r *Row) Own(column string) reflect.Value {
	if i, found := r.layout.byName[column]; found {
		return follow(r.Value, r.layout.paths[i])
	}
	return reflect.Value{}
}

// Nearest is [Row.Own] in the row, or else in the nearest row around it that has a value.
func (r *Row) Nearest(column string) (value reflect.Value) {
	for ; r != nil && !value.IsValid(); r = r.Parent {
		value = r.Own(column)
	}
	return value
}

func (l *layout) extend(extension Extension, around []*table.Schema) {
	for _, c := range l.children {
		c.extras = extension(&c.schema, around)
		c.extend(extension, slices.Insert(slices.Clone(around), 0, &c.schema))
	}
}

// Visit works out the extension's columns, and writes nothing.
func Visit(name string, result any, extension Extension) error {
	root, value, err := layOut(name, result, extension)
	if err == nil {
		root.eachChild(value, nil, func(row *Row, _ int64, _ int) {
			for _, extra := range row.layout.extras {
				extra.Of(row)
			}
		})
	}
	return err
}
