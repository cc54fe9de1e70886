package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

// tagPlaces has each list of tags in a root.
var tagPlaces = map[string]func(*Root) *[]tagged{
	"root":    func(r *Root) *[]tagged { return &r.kept },
	"segment": func(r *Root) *[]tagged { return &r.Segments[1].kept },
	"ref":     func(r *Root) *[]tagged { return &r.Refs[0].kept },
	"pins":    func(r *Root) *[]tagged { return &r.Refs[0].Pins.kept },
}

const laterTag tag = 1000 << 1

func TestARootIsWrittenInTheEarliestFormatThatHoldsIt(t *testing.T) {
	root := sample()
	check.Equal(t, formatOf(root.encode()), 1)
	root.Refs[0].Pins.HalfVectors = true
	check.Equal(t, formatOf(root.encode()), 2)
	got, err := decode(root.encode())
	check.NoError(t, err)
	check.Equal(t, got, root)
}

func TestAnUnknownSkippableTagSurvivesAnEdit(t *testing.T) {
	for name, place := range tagPlaces {
		t.Run(name, func(t *testing.T) {
			later := sample()
			*place(later) = []tagged{{laterTag, []byte("value")}}
			read, err := decode(later.encode())
			check.NoError(t, err)
			edited := read.Clone()
			edited.Version++
			again, err := decode(edited.encode())
			check.NoError(t, err)
			later.Version++
			if !reflect.DeepEqual(again, later) {
				t.Errorf("got %+v", again)
			}
		})
	}
}

func TestAnUnknownNeededTagIsTooNew(t *testing.T) {
	for name, place := range tagPlaces {
		later := sample()
		*place(later) = []tagged{{laterTag | needed, nil}}
		if _, err := decode(later.encode()); !errors.Is(err, ErrTooNew) {
			t.Errorf("in the %s: got %v", name, err)
		}
	}
}

func TestAKnownTagWithAMalformedValueIsCorrupt(t *testing.T) {
	root := sample()
	root.Refs[0].Pins.kept = []tagged{{tagHalfVectors, []byte{1}}}
	_, err := decode(root.encode())
	check.Equal(t, errors.Is(err, ErrCorrupt), true)
}

func TestEveryTagIsInAKeptSample(t *testing.T) {
	used := map[string]bool{}
	note := func(place string, fields []field) {
		for _, f := range fields {
			name := fmt.Sprintf("tag %d of %s", f.tag>>1, place)
			used[name] = used[name] || f.present
		}
	}
	owing := map[Owing]bool{}
	for _, scope := range check.Must(filepath.Glob(filepath.Join(testenv.Root(t), "testdata/format*/stored/roots/*"))) {
		newest := check.Must(os.ReadDir(scope))[0].Name()
		root := check.Must(decode(check.Must(os.ReadFile(filepath.Join(scope, newest)))))
		note("a root", rootFields(root))
		for _, s := range root.Segments {
			note("a segment", segmentFields(&s))
			owing[s.Owes] = true
		}
		for _, ref := range root.Refs {
			note("pins", pinsFields(&ref.Pins))
		}
	}
	for name, found := range used {
		if !found {
			t.Errorf("no sample has %s: see docs/compatibility.md", name)
		}
	}
	check.Equal(t, owing, map[Owing]bool{OwesNone: true, OwesSome: true, OwesAll: true})
}
