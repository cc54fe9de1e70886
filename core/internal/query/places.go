package query

import "math"

// firstPlaces keeps the lowest few of the places that it is given.
type firstPlaces struct {
	// heap has the highest first. It starts full of the last place.
	heap []uint32
}

func (f *firstPlaces) reset(few int) {
	f.heap = f.heap[:0]
	for range few {
		f.heap = append(f.heap, math.MaxUint32)
	}
}

// add takes in some places, and returns the highest that it now keeps.
func (f *firstPlaces) add(places []uint32) uint32 {
	highest := f.heap[0]
	for _, place := range places {
		if place < highest {
			f.replaceHighest(place)
			highest = f.heap[0]
		}
	}
	return highest
}

func (f *firstPlaces) replaceHighest(place uint32) {
	heap, i := f.heap, 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		// The sign of the difference picks the higher child without a branch.
		child += int(uint64(int64(heap[child])-int64(heap[min(child+1, len(heap)-1)])) >> 63)
		if heap[child] <= place {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = place
}
