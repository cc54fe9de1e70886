package vector

// An item is a row, a list or a batch of lists, in a leaf.
type item struct {
	key      float32
	leaf, at int32
	// dot is a row's estimated cosine, or the query's product with a centroid.
	dot float32
	// found is the number of lists that had been scanned when a row was seen.
	found int32
}

// A queue is a binary heap with the highest key first.
type queue []item

func (q *queue) push(it item) {
	*q = append(*q, it)
	heap, i := *q, len(*q)-1
	for ; i > 0 && heap[(i-1)/2].key < it.key; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = it
}

func (q *queue) pop() item {
	first, last := (*q)[0], (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	if len(*q) > 0 {
		q.replaceFirst(last)
	}
	return first
}

func (q *queue) replaceFirst(it item) {
	heap, i := *q, 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1].key > heap[child].key {
			child++
		}
		if heap[child].key <= it.key {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = it
}
