package main

import (
	"cmp"
	"errors"
	"math"
	"strconv"

	"github.com/tidwall/gjson"
)

// parseVectors returns count vectors in the order of their indexes, all of the
// given dimensions, or of equal ones if that is zero. Its errors follow a host's name.
func parseVectors(body string, count, dimensions int) ([][]float32, error) {
	data := gjson.Get(body, "data")
	if !data.IsArray() || !gjson.Valid(body) {
		return nil, errors.New(`did not answer with JSON that has a list "data": check the option url, which usually ends in /v1`)
	}
	items := data.Array()
	if len(items) != count {
		return nil, errors.New("gave " + strconv.Itoa(len(items)) + " vectors for " + strconv.Itoa(count) + " texts")
	}
	vectors := make([][]float32, count)
	for _, item := range items {
		// Gemini, like any server that speaks Protocol Buffers, leaves out an index of 0.
		index, err := strconv.Atoi(cmp.Or(item.Get("index").Raw, "0"))
		if err != nil || index < 0 || index >= count || vectors[index] != nil {
			return nil, errors.New("gave a vector whose index is missing, repeated or out of range")
		}
		vector := parseVector(item.Get("embedding"), dimensions)
		if dimensions == 0 {
			dimensions = len(vector)
		}
		switch {
		case len(vector) == 0:
			return nil, errors.New("gave an embedding that is not a list of finite numbers")
		case len(vector) != dimensions:
			return nil, errors.New("gave a vector of " + strconv.Itoa(len(vector)) + " dimensions, not " + strconv.Itoa(dimensions))
		case dimensions > maxDimensions:
			return nil, errors.New("gave a vector of " + strconv.Itoa(dimensions) + " dimensions, over the limit of 4096: set the option dimensions")
		}
		vectors[index] = vector
	}
	return vectors, nil
}

// parseVector returns nil for anything but a list of numbers that float32 holds.
func parseVector(list gjson.Result, capacity int) []float32 {
	if !list.IsArray() {
		return nil
	}
	vector := make([]float32, 0, capacity)
	list.ForEach(func(_, value gjson.Result) bool {
		if value.Type != gjson.Number || !(math.Abs(value.Num) <= math.MaxFloat32) {
			vector = nil
			return false
		}
		vector = append(vector, float32(value.Num))
		return true
	})
	return vector
}
