package canlog

import "io"

// ReadLog collects the frames that ToASC would convert.
func ReadLog(r io.Reader) (entries []Entry, err error) {
	err = scanLog(r, func(entry *Entry) { entries = append(entries, *entry) })
	return entries, err
}
