package segment

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/ivf"
	"searchd/core/internal/packed"
	"searchd/internal/kernel"
	"searchd/internal/testkit/check"
)

func smallPacks(t testing.TB) {
	was := Sizes
	Sizes.Pack, Sizes.TextPack = packUnit, 2*packUnit
	t.Cleanup(func() { Sizes = was })
}

// A stored is a segment with packs, as its objects.
type stored struct {
	*Segment
	head       bytes.Buffer
	packs, old [][]byte
	// written counts the bytes of the objects that are new.
	written int
}

func (s *stored) WritePack(data []byte) error {
	s.packs, s.written = append(s.packs, slices.Clone(data)), s.written+len(data)
	return nil
}

func (s *stored) KeepPack(index int) { s.packs = append(s.packs, s.old[index]) }

func (s *stored) objects() [][]byte { return append([][]byte{s.head.Bytes()}, s.packs...) }

func opener(t testing.TB, objects [][]byte) func(int) (*os.File, error) {
	folder := t.TempDir()
	return func(object int) (*os.File, error) {
		if object >= len(objects) {
			return nil, ErrCorrupt
		}
		if objects[object] == nil {
			return nil, nil
		}
		path := filepath.Join(folder, fmt.Sprint(object))
		check.NoError(t, os.WriteFile(path, objects[object], 0o600))
		return os.Open(path)
	}
}

func (s *stored) build(t testing.TB, dimensions int, build func(io.Writer, Params) error) *stored {
	p := params(dimensions)
	p.Packs, p.Workers = s, 2
	check.NoError(t, build(&s.head, p))
	s.written += s.head.Len()
	s.Segment = check.Must(MapFiles(opener(t, s.objects())))
	t.Cleanup(s.Release)
	check.NoError(t, s.Verify())
	return s
}

func withPacks(t testing.TB, views ...*View) *stored {
	return new(stored).build(t, views[0].dimensions, func(out io.Writer, p Params) error { return Merge(t.Context(), out, views, p) })
}

func (s *stored) without(t testing.TB, dead *roaring.Bitmap) *stored {
	return (&stored{old: s.packs}).build(t, s.dimensions, func(out io.Writer, p Params) error {
		return Erase(t.Context(), out, NewView(s.Segment, dead), p)
	})
}

func mergeToOne(t testing.TB, views ...*View) *Segment {
	var out bytes.Buffer
	check.NoError(t, Merge(t.Context(), &out, views, params(views[0].dimensions)))
	return check.Must(FromBytes(out.Bytes()))
}

// markedSources gives each source a word that no other has, in every place that takes one.
func markedSources(r *rand.Rand, n, dimensions int) []*Source {
	sources := randomSources(r, "doc", n, dimensions)
	for i, s := range sources {
		mark := markOf(i)
		s.ID, s.Revision, s.Title, s.At, s.Chunker = s.ID+mark, mark, mark, mark, mark
		s.Fields = map[string]any{mark: mark, "shared": int64(i % 3)}
		for j := range s.Sections {
			section := &s.Sections[j]
			section.ID += mark
			for k := range section.Chunks {
				chunk := &section.Chunks[k]
				chunk.Text += fmt.Sprintf(" %s %x", mark, r.Perm(40))
				copy(chunk.Hash[:], fmt.Sprint(j, k, mark))
				for d := range chunk.Vector {
					chunk.Vector[d] = float32(r.NormFloat64())
				}
			}
		}
	}
	return sources
}

func markOf(source int) string { return fmt.Sprintf("zq%06dqz", source) }

func TestErasingFromPacksLeavesWhatAMergeDoes(t *testing.T) {
	smallPacks(t)
	for seed := range uint64(8) {
		if testing.Short() && seed != 2 && seed < 6 { // One large segment, and the small ones.
			continue
		}
		r := rand.New(rand.NewPCG(seed, 2))
		dimensions, n := []int{0, 100, 7, 100}[seed%4], []int{3000, 40}[seed/6]
		data := encode(t, markedSources(r, n, dimensions), dimensions)
		if seed == 3 {
			data = encodeHalves(t, markedSources(r, n, dimensions), dimensions)
		}
		fresh := check.Must(FromBytes(data))
		s, dead := withPacks(t, NewView(fresh, nil)), roaring.New()
		check.Equal(t, reflect.DeepEqual(readAll(s.Segment), readAll(fresh)), true)
		for round := range 4 {
			first := r.Uint64N(uint64(n))
			dead.AddRange(first, min(first+[]uint64{1, 1, uint64(n) / 2, 1}[round], uint64(n)))
			for range round * round {
				dead.AddInt(r.IntN(n))
			}
			s = s.without(t, dead)
			got, want := NewView(s.Segment, nil), NewView(fresh, dead)
			check.Equal(t, got.Live(), want.Live())
			check.Equal(t, got.Unerased().IsEmpty(), true)
			check.Equal(t, reflect.DeepEqual(readAll(mergeToOne(t, got)), readAll(mergeToOne(t, want))), true)
			checkErased(t, s, want)
		}
	}
}

// checkErased looks for the dead sources of the original in what is decoded, and in the bytes.
func checkErased(t *testing.T, s *stored, original *View) {
	var all bytes.Buffer
	s.Values(func(v Value) { all.Write(v.Bytes) })
	var terms Terms
	for terms.Reset(s.Segment); terms.Next(); {
		all.Write(terms.Term())
	}
	raw := bytes.Join(s.objects(), nil)
	for block := range Salvage(raw) {
		all.Write(block)
	}
	all.Write(raw)
	marks := map[string]bool{}
	for _, rest := range bytes.Split(all.Bytes(), []byte("zq"))[1:] {
		marks["zq"+string(rest[:min(len(rest), 8)])] = true
	}
	view := NewView(s.Segment, nil)
	for source := range uint32(s.counts.Sources) {
		live := !original.dead.Contains(source)
		if marks[markOf(int(source))] != live {
			t.Fatalf("source %d is live: %t, and its word is found: %t", source, live, !live)
		}
		for row, end := s.SourceRows(source); row < end && s.dimensions > 0; row++ {
			_, found := view.VectorOf(Hash(original.hash(uint32(row))))
			check.Equal(t, found, live)
			check.Equal(t, ivf.IsZero(s.Vectors(row, row+1)), !live)
		}
	}
}

// Building the index again with every row in its old lists is the plain way to erase from it.
func TestErasingFromListsGivesTheCentroidsAndCodesOfARebuild(t *testing.T) {
	smallPacks(t)
	const n, dimensions = 20_000, 16
	r := rand.New(rand.NewPCG(3, 3))
	sources := make([]*Source, n)
	for i := range sources {
		vector := make([]float32, dimensions)
		for d := range vector {
			vector[d] = float32(r.NormFloat64())
		}
		sources[i] = &Source{ID: fmt.Sprint(i), Sections: []Section{{Chunks: []Chunk{{Vector: vector}}}}}
	}
	before := withPacks(t, NewView(check.Must(FromBytes(encode(t, sources, dimensions))), nil))
	dead := roaring.New()
	for row, place := range before.Index().Places(n, before.List) {
		if place.Home == 5 || r.IntN(300) == 0 { // One list loses all who are at home there.
			dead.AddInt(row)
		}
	}
	after := before.without(t, dead)

	// A slot is its code, its scale and its offset, and a list is its centroid and its slots.
	describe := func(s *Segment, rowOf func(uint32) uint32) (lists []string) {
		x := s.Index()
		for list := range x.Lists() {
			var slots []string
			for batch := range slices.Chunk(s.List(list), x.BatchSize()) {
				var values [kernel.BatchSlots]float32
				var table kernel.CodeTable
				table.Set(new(ivf.Rotator).Rotate(before.Vectors(0, 1)))
				kernel.ScanCodes(values[:], make([]float32, 1), batch, nil, &table, 1, 0)
				for slot, value := range values {
					if kernel.Batch(batch).Row(slot) != kernel.NoRow {
						slots = append(slots, fmt.Sprint(rowOf(ivf.Row(batch, slot)), value))
					}
				}
			}
			if slots != nil || !ivf.IsZero(x.Direction(list)) {
				lists = append(lists, fmt.Sprint(x.Direction(list), x.Length(list), slots))
			}
		}
		return lists
	}
	got := describe(after.Segment, func(row uint32) uint32 { return row - uint32(dead.Rank(row)) })
	want := describe(mergeToOne(t, NewView(before.Segment, dead)), func(row uint32) uint32 { return row })
	check.Equal(t, len(got), before.Index().Lists()-1)
	check.Equal(t, slices.Equal(got, want), true)
	check.Equal(t, bytes.Contains(bytes.Join(after.objects(), nil), packed.Bytes(before.Index().Direction(5))), false)
}

func TestOneRemovalWritesNoMoreThanItsCost(t *testing.T) {
	smallPacks(t)
	r := rand.New(rand.NewPCG(4, 4))
	sources := markedSources(r, 6000, 512)
	for _, other := range sources[3001:3600] { // One source fills several packs of each kind.
		sources[3000].Sections, other.Sections = append(sources[3000].Sections, other.Sections...), nil
	}
	s := withPacks(t, NewView(check.Must(FromBytes(encode(t, sources, 512))), nil))
	limit := NewView(s.Segment, nil).Cost().Removal()
	check.Equal(t, limit < int64(s.written)/4, true)
	for _, source := range []uint32{0, 1234, 3000, 5999} {
		if testing.Short() && source != 3000 {
			continue
		}
		if written := s.without(t, roaring.BitmapOf(source)).written; int64(written) > limit {
			t.Errorf("erasing source %d wrote %d bytes, and its cost is %d", source, written, limit)
		}
	}
}

func TestAnErasureTakesAsManySourcesAsItHasRoomFor(t *testing.T) {
	smallPacks(t)
	s := withPacks(t, NewView(check.Must(FromBytes(encode(t, markedSources(rand.New(rand.NewPCG(5, 5)), 6000, 512), 512))), nil))
	dead := roaring.New()
	for source := uint32(0); source < 6000; source += 10 {
		dead.Add(source)
	}
	view, room := NewView(s.Segment, dead), int64(s.written/2)
	check.Equal(t, view.WithinRoom(2*int64(s.written)) == view, true)
	check.Equal(t, view.WithinRoom(0).Unerased().GetCardinality(), 1)
	some := view.WithinRoom(room).Dead()
	check.Equal(t, some.GetCardinality() > 100, true)
	check.Equal(t, int64(s.without(t, some).written) <= room, true)
}

func TestASplitKeepsEverySourceInOrderAndEachPartWithinItsBounds(t *testing.T) {
	smallPacks(t)
	for seed := range uint64(4) {
		if testing.Short() && seed > 0 {
			break
		}
		r := rand.New(rand.NewPCG(seed, 6))
		var views []*View
		for range 1 + r.IntN(3) {
			s := check.Must(FromBytes(encode(t, markedSources(r, 2000+r.IntN(1000), 64), 64)))
			views = append(views, NewView(s, roaring.BitmapOf(0, 77, 1999)))
		}
		whole := withPacks(t, views...)
		cost := NewView(whole.Segment, nil).Cost()
		Sizes.Removal = cost.Removal() * 2
		check.Equal(t, len(Split(views, 1<<40)), 1)
		check.Equal(t, len(Split(views, int64(whole.written)/3)) >= 3, true)

		Sizes.Removal = cost.times(0.5).Removal()
		var sources []*Source
		for _, part := range Split(views, 1<<40) {
			s := withPacks(t, slices.DeleteFunc(part, func(v *View) bool { return v == nil })...)
			check.Equal(t, NewView(s.Segment, nil).Cost().Removal() <= Sizes.Removal*63/60, true)
			sources = append(sources, readAll(s.Segment).Sources...)
		}
		check.Equal(t, reflect.DeepEqual(sources, readAll(whole.Segment).Sources), true)
	}
}

func TestALostPackCostsOnlyTheSourcesInIt(t *testing.T) {
	smallPacks(t)
	s := withPacks(t, NewView(check.Must(FromBytes(encode(t, markedSources(rand.New(rand.NewPCG(7, 7)), 3000, 256), 256))), nil))
	lostWithout := func(region tag) (lost int) {
		objects := s.objects()
		for p := range s.partsIn(s.locate(region, 0, 1)) {
			objects[p.object] = nil
		}
		damaged := check.Must(OpenDamaged(int64(s.head.Len()), opener(t, objects)))
		defer damaged.Release()
		var text TextReader
		for source := range uint32(3000) {
			if got := text.SoundSource(damaged, source); got == nil {
				lost++
			} else if !reflect.DeepEqual(got, s.Source(source)) {
				t.Fatalf("source %d has changed", source)
			}
		}
		return lost
	}
	check.Equal(t, lostWithout(tagPostings), 0)
	check.Equal(t, lostWithout(tagVectorLists), 0)
	inPack := s.SourceOf(s.SectionOf(uint32(inVectorPacks.packSize() / (4 * 256))))
	if lost := lostWithout(tagVectors); lost == 0 || lost > int(inPack)+1 {
		t.Errorf("%d sources are lost with a pack of %d", lost, inPack)
	}
}

// FuzzHead changes a head under good checksums. Reading and erasing may fail only as damage.
func FuzzHead(f *testing.F) {
	smallPacks(f)
	s := withPacks(f, NewView(check.Must(FromBytes(encode(f, markedSources(rand.New(rand.NewPCG(8, 8)), 300, 4), 4))), nil)).without(f, roaring.BitmapOf(3))
	start := s.sums.Size - s.packed
	sumsAt := start + len(s.appendPacks(nil)) + 4*s.packed>>narrowBlockShift
	for t, e := range s.regions {
		if e.offset >= s.packed {
			f.Add(uint32(e.offset-s.packed+t%3), []byte{0xff, byte(t)})
		}
	}
	for i := range uint32(24) {
		f.Add(uint32(start)+i, []byte{byte(i)})
		f.Add(uint32(s.head.Len()-trailerSize)-4*i, []byte{byte(5 * i)})
	}
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		objects := s.objects()
		head := slices.Clone(objects[0])
		copy(head[int(at)%len(head):], patch)
		resealHead(head, start, sumsAt, 1<<narrowBlockShift)
		objects[0] = head
		damaged, err := MapFiles(opener(t, objects))
		if err == nil {
			defer damaged.Release()
			err = errors.Join(Guard(func() error {
				p := params(damaged.dimensions)
				p.Packs = &stored{old: make([][]byte, len(damaged.packs))}
				return Erase(t.Context(), io.Discard, NewView(damaged, roaring.BitmapOf(9)), p)
			}), Guard(func() error {
				readAll(damaged)
				return nil
			}))
		}
		if err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrTooNew) {
			t.Fatal(err)
		}
	})
}
