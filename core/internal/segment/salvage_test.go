package segment

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"searchd/core/internal/corrupt"
	"searchd/internal/testkit/check"
)

// mergedSample returns a segment of many blocks that has every region but one of vectors, and its sources.
func mergedSample(t *testing.T, halves bool) (data []byte, sound *Segment, sources []*Source) {
	const dimensions = 16
	written := randomSources(rand.New(rand.NewPCG(3, 3)), "doc", 6000, dimensions)
	fresh := check.Must(FromBytes(encode(t, written, dimensions)))
	if halves {
		fresh = check.Must(FromBytes(encodeHalves(t, written, dimensions)))
	}
	var merged bytes.Buffer
	check.NoError(t, Merge(t.Context(), &merged, []*View{NewView(fresh, nil)}, params(dimensions)))
	sound = check.Must(FromBytes(merged.Bytes()))
	var text TextReader
	for i := range uint32(sound.counts.Sources) {
		sources = append(sources, text.Source(sound, i))
	}
	return merged.Bytes(), sound, sources
}

// openFlipped opens a copy of data in which some bits of one byte are flipped.
func openFlipped(t *testing.T, data []byte, at int, bits byte) (*Segment, error) {
	damaged, path := slices.Clone(data), filepath.Join(t.TempDir(), "segment")
	damaged[at] ^= bits
	check.NoError(t, os.WriteFile(path, damaged, 0o600))
	s, err := OpenDamaged(int64(len(data)), func(int) (*os.File, error) { return os.Open(path) })
	if err == nil {
		t.Cleanup(s.Release)
	}
	if !bytes.Equal(check.Must(os.ReadFile(path)), damaged) {
		t.Fatal("the file was changed")
	}
	return s, err
}

// lostSources also checks that every other source is read as it was written.
func lostSources(t *testing.T, s *Segment, sources []*Source) (lost []uint32) {
	var text TextReader
	for i, want := range sources {
		if got := text.SoundSource(s, uint32(i)); got == nil {
			lost = append(lost, uint32(i))
		} else if !reflect.DeepEqual(got, want) {
			t.Fatalf("source %d is %+v, and was %+v", i, got, want)
		}
		if id := s.SoundID(uint32(i)); id != "" {
			check.Equal(t, id, want.ID)
		}
	}
	return lost
}

// sourcesInBlock is the model: the sources whose text or vectors lie in a block. It reports
// false if the block has any other region that a source is read from.
func sourcesInBlock(s *Segment, block int) (sources []uint32, exact bool) {
	overlaps := func(t tag, from, to int) bool {
		offset := s.regions[t].offset
		return from < to && s.regions[t].size > 0 && offset+from < (block+1)*checkedBlock && offset+to > block*checkedBlock
	}
	for source := range uint32(s.counts.Sources) {
		firstRow, endRow := s.SourceRows(source)
		firstSection, endSection := s.SourceSections(source)
		first, index := s.sourceRecord(source), s.textRecords().index()
		last := first + endSection - firstSection + endRow - firstRow
		from, to := index.offset.At(index.firstRecord.Floor(uint64(first))), index.offset.At(index.firstRecord.Floor(uint64(last))+1)
		if overlaps(tagText, int(from), int(to)) || overlaps(tagVectors, 4*s.dimensions*firstRow, 4*s.dimensions*endRow) ||
			overlaps(tagHalfVectors, 2*s.dimensions*firstRow, 2*s.dimensions*endRow) {
			sources = append(sources, source)
		}
	}
	columns := []tag{tagTextIndex, tagShape, tagIDs, tagSectionIDs, tagRevisions, tagVersions, tagTimes, tagHashes}
	return sources, !slices.ContainsFunc(columns, func(t tag) bool { return overlaps(t, 0, s.regions[t].size) })
}

func TestDamageInEachRegionLosesOnlyTheSourcesInItsBlock(t *testing.T) {
	data, sound, sources := mergedSample(t, false)
	random, exactBlocks := rand.New(rand.NewPCG(17, 17)), 0
	for region := range tagHalfVectors + 1 { // The later ones are only in packs.
		t.Run(fmt.Sprint("region ", region), func(t *testing.T) {
			data, sound, sources := data, sound, sources
			if region == tagHalfVectors {
				data, sound, sources = mergedSample(t, true)
			}
			e := sound.regions[region]
			at, bit := e.offset+random.IntN(e.size), random.IntN(7)
			s := check.Must(openFlipped(t, data, at, 1<<bit))
			check.Equal(t, bytes.Equal(s.data, data), true)
			check.NoError(t, s.Verify())

			lost := lostSources(t, check.Must(openFlipped(t, data, at, 3<<bit)), sources)
			if want, exact := sourcesInBlock(sound, at/checkedBlock); exact {
				check.Equal(t, lost, want)
				exactBlocks++
			}
		})
	}
	check.Equal(t, exactBlocks >= 3, true)
}

func TestOneFlippedBitAnywhereInASmallSegmentIsCorrected(t *testing.T) {
	data := encode(t, randomSources(rand.New(rand.NewPCG(4, 4)), "doc", 2, 2), 2)
	for at := range data {
		if at%16 == 0 || at >= len(data)-4*trailerSize {
			check.Equal(t, bytes.Equal(check.Must(openFlipped(t, data, at, 1<<(at%8))).data, data), true)
		}
	}
	_, err := openFlipped(t, data, len(data)-trailerSize-1, 3)
	check.Equal(t, errors.Is(err, ErrCorrupt), true)
}

func TestWideDamageThatLooksLikeOneBitIsNotCorrected(t *testing.T) {
	data, sound, sources := mergedSample(t, false)
	block := sound.regions[tagVectors].offset/checkedBlock + 1
	damaged, oneBitChanges := slices.Clone(data), map[uint32]bool{}
	inBlock := damaged[block*checkedBlock:][:checkedBlock]
	for change := uint32(1); len(oneBitChanges) < 8*checkedBlock; oneBitChanges[change] = true {
		change = change>>1 ^ crc32.Castagnoli*(change&1)
	}
	for seed := uint64(0); ; seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		for i := range 16 {
			inBlock[i] = byte(random.Uint32())
		}
		if oneBitChanges[crc32.Checksum(inBlock, castagnoli)^sound.sums.Sums[block]] {
			break
		}
	}
	_, mistaken := corrupt.FlippedBit(inBlock, sound.sums.Sums[block])
	check.Equal(t, mistaken, true)
	want, _ := sourcesInBlock(sound, block)
	check.Equal(t, lostSources(t, check.Must(openFlipped(t, damaged, 0, 0)), sources), want)
}
