package core

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func withVectorsAs(t *testing.T, vectors *string) *fixture {
	return newFixture(t, tempStore(t), Options{Settings: func(string) Settings {
		s := DefaultSettings()
		s.Vectors = *vectors
		return s
	}})
}

var wideSpace = &Space{Model: "m", Dimensions: 200}

func gaussianVector(random *rand.Rand) Vector {
	v := make(Vector, wideSpace.Dimensions)
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	return v
}

// putGaussians writes the same 600 sources each time, in two segments.
func (r *fixture) putGaussians() {
	random := rand.New(rand.NewPCG(1, 2))
	for from := 0; from < 600; from += 300 {
		var batch []Upsert
		for i := from; i < from+300; i++ {
			batch = append(batch, Upsert{Source: fmt.Sprint(i), Space: wideSpace, Sections: []Section{{ID: "s", Chunks: []Chunk{{Text: fmt.Sprint(i), Vector: gaussianVector(random)}}}}})
		}
		r.commit(Batch{Ops: puts(batch...)})
	}
}

func (r *fixture) cosinesTo(vector Vector, q Query) map[string]float64 {
	q.Mode, q.Vector, q.Space, q.Include = Semantic, vector, wideSpace, []Include{IncludeScores}
	cosines := map[string]float64{}
	for _, hit := range r.search(q) {
		cosines[hit.Source] = *hit.Scores.Semantic
	}
	return cosines
}

func TestFloat16HalvesTheVectorsAndKeepsTheCosines(t *testing.T) {
	full, half := withVectorsAs(t, new(Float32)), withVectorsAs(t, new(Float16))
	full.putGaussians()
	half.putGaussians()
	full.must(full.Compact(full.ctx))
	query, all := gaussianVector(rand.New(rand.NewPCG(3, 4))), Query{Exact: true, Limit: 600}
	want, fresh := full.cosinesTo(query, all), half.cosinesTo(query, all)
	half.equal(len(fresh), 600)
	for source, cosine := range fresh {
		if math.Abs(cosine-want[source]) > 0.0005 {
			t.Fatalf("%s has a cosine of %v, and in float32 %v", source, cosine, want[source])
		}
	}

	half.must(half.Compact(half.ctx))
	half.restart()
	half.equal(half.cosinesTo(query, all), fresh)
	for source, cosine := range half.cosinesTo(query, Query{Limit: 10}) {
		half.equal(cosine, fresh[source])
	}
	if saved := full.status().Bytes - half.status().Bytes; math.Abs(float64(saved)/(600*200*2)-1) > 0.01 {
		t.Errorf("it saves %d bytes", saved)
	}
	half.equal(half.check(Check{}).OK, true)
}

func TestAScopeKeepsThePrecisionThatItWasMadeWith(t *testing.T) {
	setting := Float16
	r := withVectorsAs(t, &setting)
	r.put(point("first", "a", 1, 2))
	setting = Float32
	r.put(point("later", "b", 1, 2))
	r.otherScope("new").put(point("a", "a", 1, 2))
	sources := r.export()
	r.equal(sources["later"].Sections[0].Chunks[0].Vector, Vector{0.447265625, 0.89453125})
	r.equal(r.otherScope("new").export()["a"].Sections[0].Chunks[0].Vector, Vector{0.4472136, 0.8944272})
}

func TestAnExportOfFloat16ImportsToTheSameBits(t *testing.T) {
	r := withVectorsAs(t, new(Float16))
	r.putGaussians()
	exported, copied := r.export(), r.otherScope("copy")
	var all []Upsert
	for _, u := range exported {
		all = append(all, u)
	}
	copied.commit(Batch{Ops: puts(all...)})
	r.equal(copied.export(), exported)
}
