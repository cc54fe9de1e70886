package sdk

import (
	"slices"
	"strings"
)

// A FileTrial is the input of TryReader.
type FileTrial struct {
	Content           []byte
	Source, MediaType string
	Options           map[string]string
}

// A FileResult is what a reader produced in TryReader.
type FileResult struct {
	Documents  []ResultDocument
	Notes, Log []string
}

// A ResultDocument is one document of a FileResult.
type ResultDocument struct {
	ID, MediaType, Title, At, Text string
	// Fields holds what SetField and SetFieldJSON were given.
	Fields      map[string]string
	Attachments []ResultAttachment
}

// A ResultAttachment is a file within a document.
type ResultAttachment struct {
	Name    string
	Content []byte
}

// TryReader is TryChunker for a reader. If that declines the file, the error is ErrDeclined.
func TryReader(read func(*InputFile) error, t FileTrial) (FileResult, error) {
	env := &standIn{text: string(t.Content), options: t.Options, args: map[string]string{"source": t.Source, "media_type": t.MediaType}}
	out := &fileRecorder{content: t.Content}
	err := read(&InputFile{Call{env}, out})
	out.result.Log = env.lines
	return out.result, err
}

// A fileRecorder is the fileIO in a native test.
type fileRecorder struct {
	content []byte
	result  FileResult
	// written is the current document's text.
	written strings.Builder
}

func (r *fileRecorder) size() int64 { return int64(len(r.content)) }

func (r *fileRecorder) readAt(p []byte, offset int64) int {
	return copy(p, r.content[min(offset, r.size()):])
}

func (r *fileRecorder) document(id string) {
	r.result.Documents = append(r.result.Documents, ResultDocument{ID: id, MediaType: "text/plain", Fields: map[string]string{}})
	r.written.Reset()
}

func (r *fileRecorder) current() *ResultDocument {
	if len(r.result.Documents) == 0 {
		r.document("")
	}
	return &r.result.Documents[len(r.result.Documents)-1]
}

func (r *fileRecorder) text(text string) {
	d := r.current()
	r.written.WriteString(text)
	d.Text = r.written.String()
}

func (r *fileRecorder) set(key, value string) {
	switch key {
	case "note":
		r.result.Notes = append(r.result.Notes, value)
	case "title":
		r.current().Title = value
	case "at":
		r.current().At = value
	case "media_type":
		r.current().MediaType = value
	default:
		_, name, _ := strings.Cut(key, ".")
		r.current().Fields[name] = value
	}
}

func (r *fileRecorder) attachment(name string, content []byte) {
	d := r.current()
	d.Attachments = append(d.Attachments, ResultAttachment{name, slices.Clone(content)})
}
