package catalog

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func sample() *Root {
	at := time.UnixMilli(1_800_000_000_123)
	a, b := ID{1, 1 << 63}, ID{2, 7}
	return &Root{
		Number: 9, Epoch: 2, State: Live, Incarnation: 3, Version: 7, Generation: 4,
		Segments: []Segment{{ID: a, Size: 4096, Sources: 10, Chunks: 30, EraseBy: at}, {ID: b, Size: 512, Sources: 1}},
		Refs: []Ref{{
			Name: Main, Generation: 4, Version: 7,
			Pins: Pins{Space: &Space{"m", 384, new("")}, Embedder: "e", Recipe: Recipe{"d", "p", "q ", "d ", ""}, Probes: []byte{1, 2}, Language: "english", Analysis: 1},
			Uses: []Use{{a, Blob{Inline: []byte{1, 2}}}, {Segment: b}},
			Streams: []Stream{{Name: Digest{1}, Floor: 5, Receipts: []Receipt{
				{Sequence: 1<<64 - 1, Content: Digest{2}, Version: 6, Outcomes: Blob{Object: ID{2, 8}}},
			}}},
		}},
		Commits:         []Commit{{ID: 11, Time: at, Version: 7, Upserts: 1, Deletes: 2}},
		PendingErasures: []PendingErasure{{Root: 8, Due: at}},
	}
}

func TestRootSurvivesEncoding(t *testing.T) {
	got, err := decode(sample().encode())
	if err != nil || !reflect.DeepEqual(got, sample()) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestEveryFlipAndTruncationOfARootIsCorrupt(t *testing.T) {
	data := sample().encode()
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, data[:i]} {
			if _, err := decode(damaged); !errors.Is(err, ErrCorrupt) {
				t.Fatalf("damage at byte %d gave %v", i, err)
			}
		}
	}
}

func TestNewerFormatIsRefusedByName(t *testing.T) {
	data := sample().encode()
	binary.LittleEndian.PutUint32(data[len(rootMagic):], lastFormat+1)
	if _, err := decode(seal(data[:len(data)-sumSize])); !errors.Is(err, ErrTooNew) || !strings.Contains(err.Error(), "format 3") {
		t.Fatalf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	data := sample().encode()
	f.Add(false, data[headSize:len(data)-sumSize])
	tagged := sampleWithPacks()
	tagged.Refs[0].Pins.HalfVectors = true
	data = tagged.encode()
	f.Add(true, data[headSize:len(data)-sumSize])
	f.Fuzz(func(t *testing.T, hasTags bool, body []byte) {
		format := uint32(firstFormat)
		if hasTags {
			format = lastFormat
		}
		root, err := decode(seal(append(head(rootMagic, format, 0), body...)))
		if err != nil {
			return
		}
		if again, err := decode(root.encode()); err != nil || !reflect.DeepEqual(again, root) {
			t.Fatalf("%+v came back as %+v, %v", root, again, err)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	root := sample()
	root.Commits = slices.Repeat(root.Commits, commitsKept)
	root.Segments = slices.Repeat(root.Segments, 16)
	root.Refs[0].Uses = slices.Repeat(root.Refs[0].Uses, 16)
	for b.Loop() {
		root.encode()
	}
	b.ReportMetric(float64(len(root.encode())), "bytes")
}
