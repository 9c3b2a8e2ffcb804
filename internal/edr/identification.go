package edr

import "fmt"

// Identification is the data of an identifying DID as text, or in hex if it is none.
func Identification(data []byte) string {
	const longest = 256
	data = data[:min(len(data), longest)]
	if text := Printable(data); text == string(data[:len(text)]) {
		return text
	}
	return fmt.Sprintf("%X", data)
}
