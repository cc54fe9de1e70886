package journal

import "encoding/binary"

// encodeState lays out a struct of integers, little-endian and in order.
func encodeState(place any) string {
	state, err := binary.Append(nil, binary.LittleEndian, place)
	if err != nil {
		panic(err)
	}
	return string(state)
}

// decodeState leaves place zero at the start. Each kind of journal has a state
// of its own length, so another kind's cursor reads as a rewrite.
func decodeState(from Cursor, place any) error {
	if from.Position == 0 {
		return nil
	}
	if n, err := binary.Decode([]byte(from.State), binary.LittleEndian, place); err != nil || n != len(from.State) {
		return ErrRewritten
	}
	return nil
}
