package zipped

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// A compound file is the container of Office's old binary formats, and of its new ones once
// they are encrypted. The names in its directory tell the two apart.
const (
	compoundMagic = "\xd0\xcf\x11\xe0"
	// The header has the logarithm of a sector's size, and the directory's first sector, at these offsets.
	sectorShiftAt, directoryAt, headerSize = 30, 48, 52
	// maxSectorShift is that of the larger of the format's two sizes.
	maxSectorShift = 12
)

// compoundFileError says why a compound file cannot be read, and returns nil for any other file.
func compoundFileError(file io.ReaderAt, format string) error {
	header := readPadded(file, 0, headerSize)
	if !bytes.HasPrefix(header, []byte(compoundMagic)) {
		return nil
	}
	shift := min(header[sectorShiftAt], maxSectorShift)
	start := (int64(binary.LittleEndian.Uint32(header[directoryAt:])) + 1) << shift
	// The names are ASCII in UTF-16.
	directory := bytes.ReplaceAll(readPadded(file, start, 1<<maxSectorShift), []byte{0}, nil)
	lists := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(directory, []byte(name)) })
	}
	switch {
	case lists("EncryptedPackage", "EncryptionInfo", "DataSpaces"):
		return ErrPassword
	case lists("Workbook", "Book", "PowerPoint Document", "Current User", "WordDocument"):
		return fmt.Errorf("it is an old binary .xls, .ppt or .doc under a new name; open it and save it as %s", format)
	}
	return fmt.Errorf("it is encrypted, or is an old binary .xls, .ppt or .doc; save it as %s without a password", format)
}

// readPadded returns zeros for what lies past the file's end.
func readPadded(file io.ReaderAt, offset int64, size int) []byte {
	p := make([]byte, size)
	_, _ = file.ReadAt(p, offset)
	return p
}
