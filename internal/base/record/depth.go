package record

// MaxDepth is the deepest nesting of arrays and objects that is read. Parsers recurse, so deeper JSON could exhaust the stack.
const MaxDepth = 64

// TooDeep reports whether text, which need not be valid JSON, nests past MaxDepth. Ask before anything parses it.
func TooDeep[Text string | []byte](text Text) bool {
	depth, inString := 0, false
	for i := 0; i < len(text) && depth <= MaxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth = max(0, depth-1)
		}
	}
	return depth > MaxDepth
}
