package sdk

import (
	"errors"
	"io"
	"strconv"
	"strings"
)

// A Storage keeps objects under keys, as part 4 of the ABI sets out. An error
// that wraps no StoreError leaves the outcome of a call unknown.
type Storage interface {
	// Get writes length bytes from offset, or fewer where the object ends
	// first. A length of -1 means the rest. A missing key is ErrNotFound.
	Get(key string, offset, length int64, body io.Writer) error
	// Create stores the body whole and durably, or not at all. A key that is
	// taken is ErrExists. If searchd gives up, a read of body never returns.
	Create(key string, body io.Reader) error
	// List returns, in bytewise order, the first limit objects whose keys start
	// with prefix and are greater than after.
	List(prefix, after string, limit int) ([]Object, error)
	// Delete removes the keys durably. A missing key is no error.
	Delete(keys []string) error
	// Sweep removes what interrupted calls of Create left behind.
	Sweep() error
}

// An Object is one entry of a listing.
type Object struct {
	Key  string
	Size int64
}

// A StoreError is a failure whose outcome is certain. Its value is the status
// that the host gets.
type StoreError int32

// The values of StoreError.
const (
	// ErrNotFound is a Get of a missing key.
	ErrNotFound StoreError = iota + 2
	// ErrExists is a Create of a key that is taken.
	ErrExists
	// ErrFull is a Create that had no effect for lack of room.
	ErrFull
	// ErrRefused is any other Create that is certain to have had no effect.
	ErrRefused
	// ErrMisconfigured is a call that had no effect, and will have none until
	// the settings change, as with a wrong password. It stops searchd's start.
	ErrMisconfigured
)

func (e StoreError) Error() string {
	switch e {
	case ErrNotFound:
		return "no such object"
	case ErrExists:
		return "the object exists"
	case ErrFull:
		return "storage is full"
	case ErrMisconfigured:
		return "the settings are wrong"
	}
	return "storage refused the write"
}

// With returns an error that wraps e and reads as message.
func (e StoreError) With(message string) error { return explained{e, message} }

type explained struct {
	kind    StoreError
	message string
}

func (e explained) Error() string { return e.message }
func (e explained) Unwrap() error { return e.kind }

// RunGet is the body of the export searchd_get.
func RunGet(s Storage) int32 {
	return storeStatus(s.Get(textArg("key"), numberArg("offset"), numberArg("length"), objectBody{}))
}

// RunCreate is the body of the export searchd_create.
func RunCreate(s Storage) int32 { return storeStatus(s.Create(textArg("key"), objectBody{})) }

// RunList is the body of the export searchd_list.
func RunList(s Storage) int32 {
	objects, err := s.List(textArg("prefix"), textArg("after"), int(numberArg("limit")))
	if err != nil {
		return storeStatus(err)
	}
	for _, o := range objects {
		ptr, size := pass(o.Key)
		hostObject(ptr, size, o.Size)
	}
	return 0
}

// RunDelete is the body of the export searchd_delete.
func RunDelete(s Storage) int32 {
	return storeStatus(s.Delete(strings.Split(strings.TrimSuffix(host{}.input(), "\n"), "\n")))
}

// RunSweep is the body of the export searchd_sweep.
func RunSweep(s Storage) int32 { return storeStatus(s.Sweep()) }

func storeStatus(err error) int32 {
	if err == nil {
		return 0
	}
	hostFail(pass(err.Error()))
	for ; err != nil; err = errors.Unwrap(err) {
		if kind, ok := err.(StoreError); ok {
			return int32(kind)
		}
	}
	return 1
}

func textArg(key string) string {
	value, _ := host{}.arg(key)
	return value
}

func numberArg(key string) int64 {
	n, _ := strconv.ParseInt(textArg(key), 10, 64)
	return n
}

var errUnread = errors.New("searchd has stopped reading the object")

// objectBody is the stream of the call in flight.
type objectBody struct{}

func (objectBody) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if n := hostBodyRead(address(p), int32(len(p))); n > 0 {
		return int(n), nil
	}
	return 0, io.EOF
}

func (objectBody) Write(p []byte) (int, error) {
	if hostBodyWrite(address(p), int32(len(p))) != 0 {
		return 0, errUnread
	}
	return len(p), nil
}
