package results

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/attkit/attkit/analysis"
	"github.com/attkit/attkit/internal/table"
	"github.com/attkit/attkit/internal/table/arrowfile"
)

func columnsOf(t *testing.T, name string, result any) map[string]table.Column {
	root := &layout{schema: table.Schema{Name: name}}
	require.NoError(t, root.addFields(reflect.TypeOf(result), nil, field{}))
	columns := map[string]table.Column{}
	for _, l := range root.descendants() {
		for _, column := range l.schema.Columns {
			columns[l.schema.Name+"."+column.Name] = column
		}
	}
	return columns
}

func TestFieldsOfOneNameKeepTheirOwnMeanings(t *testing.T) {
	const difference = "Extra time in the class; negative if there was less"
	assert.Equal(t, difference, columnsOf(t, "waits", analysis.Waits{})["waits_barriers_classes.cycles"].Doc)
	assert.Equal(t, difference, columnsOf(t, "waves", analysis.Waves{})["waves_lifetimes_slowest_classes.cycles"].Doc)
	assert.Contains(t, columnsOf(t, "hotspots", analysis.Hotspots{})["hotspots_classes.cycles"].Doc, "Wave time")
}

func TestAStatisticHasTheUnitOfItsValues(t *testing.T) {
	loops := columnsOf(t, "loops", analysis.Loops{})
	assert.Equal(t, table.Column{Name: "trips_mean", Type: table.Float64, Unit: "count", Doc: "Iterations of one entry: mean"},
		loops["loops.trips_mean"])
	assert.Equal(t, "cycles", loops["loops.iteration_cycles_mean"].Unit)
	assert.Equal(t, "count", loops["loops.iteration_cycles_count"].Unit)
}

func TestAColumnWithoutADescriptionIsRefused(t *testing.T) {
	type row struct {
		N int `json:"n" unit:"count"`
	}
	_, err := Write(t.TempDir(), "bare", struct {
		Rows []row `json:"rows"`
	}{}, arrowfile.Format(), nil)
	assert.ErrorContains(t, err, "the column n of the table bare_rows has no description")
}
