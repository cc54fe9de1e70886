package wire

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

type taggedRequest struct {
	Name  string   `json:"name" check:"required,unless=ids"`
	IDs   []string `json:"ids,omitzero" check:"nonempty"`
	Depth int      `json:"depth,omitzero" check:"min=2,max=Depth"`
	Boost float64  `json:"boost,omitzero" check:"min=0.5,max=2"`
	Local string   `json:"-"`
}

func TestTagsAloneDecideWhatIsAccepted(t *testing.T) {
	for body, want := range map[string]string{
		`{"name":""}`:               "<nil>",
		`{"name":null,"ids":["a"]}`: "<nil>",
		`{}`:                        "name: is required",
		`{"ids":null}`:              "name: is required",
		`{"ids":[]}`:                "ids: must not be empty; give a value or leave the key out",
		`{"name":"","depth":1}`:     "depth: must be a whole number from 2 to 10000",
		`{"name":"","depth":2}`:     "<nil>",
		`{"name":"","depth":10000}`: "<nil>",
		`{"name":"","depth":10001}`: "depth: must be a whole number from 2 to 10000",
		`{"name":"","boost":0.4}`:   "boost: must be 0.5 to 2",
		`{"name":"","boost":0.5}`:   "<nil>",
		`{"name":"","boost":2}`:     "<nil>",
		`{"name":"","boost":2.1}`:   "boost: must be 0.5 to 2",
		`{"-":""}`:                  "-: unknown key; the keys here are name, ids, depth and boost",
	} {
		_, err := Decode[taggedRequest]([]byte(body))
		if fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func TestAMisspeltTagPanics(t *testing.T) {
	for tag, want := range map[reflect.StructTag]string{`check:"requird"`: "requird", `check:"max=Dept"`: "Dept"} {
		func() {
			defer func() {
				if said := fmt.Sprint(recover()); !strings.Contains(said, want) {
					t.Errorf("%s: got %s", tag, said)
				}
			}()
			parseKey("k", reflect.StructField{Tag: tag})
		}()
	}
}

// This finds a new field whose type or tag the decoder cannot handle, with no edit here.
func TestEveryKeyTakesOrRefusesEveryKindOfValue(t *testing.T) {
	var try func(kind reflect.Type)
	try = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice:
			try(kind.Elem())
		case reflect.Struct:
			for _, key := range Keys(kind) {
				for _, value := range edgeValues {
					err := DecodeInto(fmt.Appendf(nil, `{%q:%s}`, key.Name, value), reflect.New(kind).Interface())
					if err != nil && !errors.Is(err, core.ErrInvalid) {
						t.Errorf("%v.%s = %s: got %v", kind, key.Name, value, err)
					}
				}
				try(key.Field.Type)
			}
		}
	}
	for _, kind := range requestTypes {
		try(kind)
	}
}

func TestAListStopsAtTheLimitBeforeItFillsTheMemory(t *testing.T) {
	ops := func(n int) []byte { return []byte(`{"ops":[{}` + strings.Repeat(`,{}`, n-1) + `]}`) }
	check.Equal(t, len(check.Must(Decode[core.Batch](ops(limits.ListItems))).Ops), limits.ListItems)

	// The list would take 24 bytes an item, and growing it takes five times that in all.
	body := ops(20 * limits.ListItems)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Decode[core.Batch](body)
	runtime.ReadMemStats(&after)
	check.Equal(t, errors.Is(err, core.ErrInvalid), true)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*24*limits.ListItems {
		t.Errorf("refusing allocated %d bytes", allocated)
	}
}
