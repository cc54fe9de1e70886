package wire

import (
	"errors"
	"strings"
	"testing"

	"searchd/core"
	"searchd/core/storage/dir"
	"searchd/internal/limits"
	"searchd/internal/testkit/check"
)

func (g generator) scalar() any { return pick[any](g, g.text(), int64(g.Uint64()), g.float(), true) }

func (g generator) filter(depth int) core.Filter {
	f := core.Filter{"a" + g.text(): pick[any](g, g.scalar(), some(g, g.scalar), nil)}
	if depth > 0 {
		f["$not"], f["$or"] = g.filter(depth-1), some(g, func() any { return g.filter(depth - 1) })
	}
	return f
}

func (g generator) facets() map[string][]core.Facet {
	facets := map[string][]core.Facet{}
	for _, name := range some(g, g.text) {
		facets[name] = some(g, func() core.Facet { return core.Facet{Value: g.scalar(), Count: g.IntN(99)} })
	}
	return maybe(g, facets)
}

func TestFilterNestsToTheLimitOfTheBody(t *testing.T) {
	nested := func(levels int) []byte {
		return []byte(`{"filter":` + strings.Repeat(`{"$not":`, levels-2) + `{"a":1}` + strings.Repeat("}", levels-1))
	}
	check.Must(Decode[core.Query](nested(limits.Nesting)))
	_, err := Decode[core.Query](nested(limits.Nesting + 1))
	check.Equal(t, errors.Is(err, core.ErrInvalid), true)
}

// Whatever the text, it is refused as invalid, or else it survives being sent on
// and splits the scope with its negation.
func FuzzFilter(f *testing.F) {
	f.Add(`{"kind":"doc","n":{"$gte":2.5,"$nin":[9007199254740993,"x",true]}}`)
	f.Add(`{"$or":[{"$at":{"$lt":"2026"}},{"$not":{"$source":{"$prefix":"a"}}}],"$and":[{"n":{"$exists":false}}]}`)
	f.Add(`{"n":null,"$x":[[{}]]}`)
	engine := check.Must(core.Open(f.Context(), check.Must(dir.Open(f.TempDir())), core.Options{}))
	f.Cleanup(func() { _ = engine.Close() })
	scope := check.Must(engine.Scope("s"))
	for _, body := range []string{`"source":"a","at":"2025","fields":{"kind":"doc","n":[3,"x"]}`, `"source":"b"`} {
		check.Must(scope.Upsert(f.Context(), check.Must(Decode[core.Upsert]([]byte(`{`+body+`,"space":null,"sections":[{"id":"s","chunks":[{"text":"t"}]}]}`)))))
	}
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := Decode[core.Filter]([]byte(text))
		total := 0
		for _, side := range []core.Filter{filter, {"$not": filter}} {
			var answer core.Answer
			if err == nil {
				answer, err = scope.Search(t.Context(), core.Query{Filter: side, Count: true})
			}
			if err != nil {
				check.Equal(t, errors.Is(err, core.ErrInvalid), true)
				return
			}
			total += *answer.Total
		}
		check.Equal(t, total, 2)
		check.Equal(t, check.Must(Decode[core.Filter](check.Must(MarshalRequest(filter)))), filter)
	})
}
