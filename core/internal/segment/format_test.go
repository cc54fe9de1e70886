package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"searchd/internal/testkit/check"
)

func formatOf(data []byte) uint32 { return binary.LittleEndian.Uint32(data[len(data)-trailerSize+8:]) }

func encodeHalves(t *testing.T, sources []*Source, dimensions int) []byte {
	var out bytes.Buffer
	p := params(dimensions)
	p.HalfVectors, p.FieldsInText = true, true
	check.NoError(t, Write(&out, Analyse(english, sources), p))
	return out.Bytes()
}

func encodeFirstFormat(t *testing.T, sources []*Source) []byte {
	var out bytes.Buffer
	p := params(24)
	p.FieldsInText = true
	check.NoError(t, Write(&out, Analyse(english, sources), p))
	return out.Bytes()
}

// withLaterRegion lists one more region, under a tag as it is stored, in a segment of format 2.
func withLaterRegion(data []byte, stored uint64) []byte {
	s := must(FromBytes(data))
	var entries []byte
	for t, e := range s.regions[:tagHalfVectors+1] {
		entries = binary.AppendUvarint(entries, uint64(2*t+int(boolByte(tag(t).needed()))))
		entries = binary.AppendUvarint(binary.AppendUvarint(entries, uint64(e.offset)), uint64(e.size))
	}
	end := len(data) - trailerSize
	later := slices.Clone(data[:end])
	later[end-len(entries)-1]++ // the number of regions
	later = append(binary.AppendUvarint(later, stored), 0, 8)
	later = append(later, data[end:end+12]...)
	later = binary.LittleEndian.AppendUint32(later, crc32.Checksum(later[len(s.checked):], castagnoli))
	return append(later, magic...)
}

func TestASegmentIsWrittenInTheEarliestFormatThatHoldsIt(t *testing.T) {
	sources := randomSources(rand.New(rand.NewPCG(1, 1)), "doc", 50, 24)
	check.Equal(t, formatOf(encodeFirstFormat(t, sources)), 1)
	check.Equal(t, formatOf(encode(t, sources, 24)), 2)
	check.Equal(t, formatOf(encodeHalves(t, sources, 24)), 2)
}

func TestAnUnknownRegionIsSkippedAndMergedAwayUnlessItIsNeeded(t *testing.T) {
	const laterTag = 2 * 1000
	data := encodeHalves(t, randomSources(rand.New(rand.NewPCG(1, 1)), "doc", 50, 24), 24)
	merged := func(data []byte) []byte {
		var out bytes.Buffer
		check.NoError(t, Merge(t.Context(), &out, []*View{NewView(must(FromBytes(data)), nil)}, params(24)))
		return out.Bytes()
	}
	check.Equal(t, bytes.Equal(merged(withLaterRegion(data, laterTag)), merged(data)), true)
	_, err := FromBytes(withLaterRegion(data, laterTag+1))
	check.Equal(t, errors.Is(err, ErrTooNew), true)
}

func TestAMergeTakesFieldsOutOfTheTextAndFoldsPatchesIn(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	older := must(FromBytes(encodeFirstFormat(t, randomSources(random, "old", 200, 24))))
	newer := must(FromBytes(encode(t, randomSources(random, "new", 200, 24), 24)))
	var patches []*Analysed
	var want []*Source
	for _, s := range []*Segment{older, newer} {
		for ordinal := range uint32(200) {
			source := s.Source(ordinal)
			if random.IntN(10) == 0 {
				patch := NewPatch(source.ID, map[string]any{"n": int64(ordinal)})
				patch.Source.Version = 1000
				source.Fields, source.Version, patches = patch.Source.Fields, 1000, append(patches, patch)
			}
			want = append(want, source)
		}
	}
	var stored, out bytes.Buffer
	check.NoError(t, Write(&stored, patches, params(24)))
	over := []*View{NewView(must(FromBytes(stored.Bytes())), nil)}
	check.NoError(t, Merge(t.Context(), &out, []*View{NewView(older, nil).WithPatches(over), NewView(newer, nil).WithPatches(over)}, params(24)))
	merged := must(FromBytes(out.Bytes()))
	var text TextReader
	for ordinal, source := range want {
		check.Equal(t, merged.Source(uint32(ordinal)), source)
		record := text.record(merged, merged.sourceRecord(uint32(ordinal)))
		record.Bytes()
		check.Equal(t, []byte(record), noFields)
	}
}
