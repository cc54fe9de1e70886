package synthetic

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/rand/v2"
)

const (
	maxDimensions    = 1024
	latentDimensions = 24
	topics           = 128
	subtopics        = 32
	offsetsPerTable  = 4096

	// These are standard deviations of one value. A chunk lies as far from its subtopic as a
	// topic does from the origin, so that the clusters overlap.
	topicSpread    = 1.0
	subtopicSpread = 0.8
	chunkSpread    = 1.0
	noiseSpread    = 0.3
)

// A mixture makes vectors that cluster in a space of few dimensions, as embeddings do. Each is a
// subtopic's centre plus one offset from each table, which is far cheaper than drawing its values.
type mixture struct {
	centres [][]float32
	offsets [3][][]float32
}

func newMixture(dimensions int) *mixture {
	random := rand.New(rand.NewPCG(1, uint64(dimensions)))
	var axes [latentDimensions][]float64
	for i := range axes {
		for range dimensions {
			axes[i] = append(axes[i], random.NormFloat64()/math.Sqrt(latentDimensions))
		}
	}
	// near moves a point along the latent axes by spread, and in every dimension by noise.
	near := func(from []float32, spread, noise float64) []float32 {
		point := make([]float32, dimensions)
		for d := range point {
			point[d] = from[d] + float32(noise*random.NormFloat64())
		}
		for _, axis := range axes {
			step := spread * random.NormFloat64()
			for d := range point {
				point[d] += float32(step * axis[d])
			}
		}
		return point
	}
	m, origin := &mixture{}, make([]float32, dimensions)
	for range topics {
		topic := near(origin, topicSpread, 0)
		for range subtopics {
			m.centres = append(m.centres, near(topic, subtopicSpread, 0))
		}
	}
	share := 1 / math.Sqrt(float64(len(m.offsets)))
	for table := range m.offsets {
		for range offsetsPerTable {
			m.offsets[table] = append(m.offsets[table], near(origin, share*chunkSpread, share*noiseSpread))
		}
	}
	return m
}

// appendVector appends the vector that a hash picks, as base64 of little-endian float32.
func (m *mixture) appendVector(body []byte, hash [sha256.Size]byte) []byte {
	draw := func(i int) uint32 { return binary.LittleEndian.Uint32(hash[4*i:]) }
	// Squaring makes some topics much larger than others.
	uniform := float64(draw(0)) / (1 << 32)
	centre := m.centres[int(uniform*uniform*topics)*subtopics+int(draw(1)%subtopics)]
	a, b, c := m.offsets[0][draw(2)%offsetsPerTable], m.offsets[1][draw(3)%offsetsPerTable], m.offsets[2][draw(4)%offsetsPerTable]
	var raw [4 * maxDimensions]byte
	for d, value := range centre {
		binary.LittleEndian.PutUint32(raw[4*d:], math.Float32bits(value+a[d]+b[d]+c[d]))
	}
	return base64.StdEncoding.AppendEncode(body, raw[:4*len(centre)])
}
