package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// maxSize is the largest file that is read.
const maxSize = 4 << 20

// needsQuotes explains a range such as >= 4, which YAML takes for the start of a block of text.
const needsQuotes = `text that starts with > needs quotes, as in ">= 4"`

// A document is a parsed file, and the mistakes found in it so far.
type document struct {
	path     string
	root     ast.Node // nil if the file is empty
	mistakes []mistake
}

type mistake struct {
	line  int
	cause string
}

// parse reads a file, less the top-level keys in skip, and fills in environment variables.
func parse(path string, skip []string) (*document, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxSize {
		return nil, fmt.Errorf("%s: a configuration may be at most %d MiB", path, maxSize>>20)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := &document{path: path}
	tree, err := parser.ParseBytes([]byte(strings.NewReplacer("\uFEFF", "", "\r\n", "\n").Replace(string(text))), 0)
	if err != nil {
		d.explain(nil, err)
		return nil, d.err()
	}
	for _, part := range tree.Docs {
		if part.Body != nil && d.root != nil {
			d.at(part.Body, "a second YAML document starts here; remove the --- before it")
		}
		d.root = cmp.Or(d.root, part.Body)
	}
	if top, ok := d.root.(*ast.MappingNode); ok {
		top.Values = slices.DeleteFunc(top.Values, func(entry *ast.MappingValueNode) bool { return slices.Contains(skip, key(entry)) })
	}
	d.expand()
	d.refuseOddities()
	d.refuseStartTimes()
	return d, d.err()
}

func key(entry *ast.MappingValueNode) string { return entry.Key.GetToken().Value }

// within returns the nodes of one kind at or under a node, which may be nil.
func within(kind ast.NodeType, node ast.Node) []ast.Node {
	if node == nil {
		return nil
	}
	return ast.Filter(kind, node)
}

// expand works on parsed values, so that no character in a secret can change the file's structure.
func (d *document) expand() {
	reference := regexp.MustCompile(`\$\{\w+\}`)
	for _, node := range within(ast.StringType, d.root) {
		text := node.(*ast.StringNode)
		text.Value = reference.ReplaceAllStringFunc(text.Value, func(match string) string {
			name := match[2 : len(match)-1]
			value := os.Getenv(name)
			if value == "" {
				d.at(node, "the environment variable "+name+" is not set")
			}
			return value
		})
	}
}

// refuseOddities finds YAML that no setting needs, and that can crash the library.
func (d *document) refuseOddities() {
	for _, tag := range within(ast.TagType, d.root) {
		d.at(tag, "YAML tags are not read; put text that starts with ! in quotes")
	}
	for _, node := range within(ast.LiteralType, d.root) {
		if block := node.(*ast.LiteralNode); block.Value.Value == "" && strings.ContainsAny(block.Start.Value, "123456789") {
			d.at(block, needsQuotes)
		}
	}
	for _, node := range within(ast.AnchorType, d.root) {
		name := node.(*ast.AnchorNode).Name.GetToken().Value
		for _, alias := range within(ast.AliasType, node) {
			if alias.(*ast.AliasNode).Value.GetToken().Value == name {
				d.at(alias, "*"+name+" is used inside itself")
			}
		}
	}
}

// refuseStartTimes finds hours in Alertmanager's form, for which the library's error has no line.
func (d *document) refuseStartTimes() {
	_, section := d.find("intervals")
	for _, node := range within(ast.MappingValueType, section) {
		if key(node.(*ast.MappingValueNode)) == "start_time" {
			d.at(node, `write start_time and end_time as one text, as in times: ["20:00-08:00"]`)
		}
	}
}

// refuseBlanks reports each key under a path that has no value, and so would be read as 0 or as nothing.
func (d *document) refuseBlanks(path ...string) {
	_, section := d.find(path...)
	for _, node := range within(ast.MappingValueType, section) {
		if entry := node.(*ast.MappingValueNode); entry.Value.Type() == ast.NullType {
			d.at(entry.Key, fmt.Sprintf("%q has no value", key(entry)))
		}
	}
}

// decode lays a node, which may be nil, over what is already in target.
func (d *document) decode(node ast.Node, target any) (ok bool) {
	if node == nil || node.Type() == ast.NullType {
		return true
	}
	decoder := yaml.NewDecoder(strings.NewReader(""), yaml.Strict(), yaml.CustomUnmarshaler(wholeNumber))
	var anchors any // an alias in node may lead anywhere in the file
	err := cmp.Or(decoder.DecodeFromNode(d.root, &anchors), decoder.DecodeFromNode(node, target))
	if err != nil {
		d.explain(node, err)
	}
	return err == nil
}

// wholeNumber refuses 4.5, which the library would cut to 4.
func wholeNumber(n *int, text []byte) (err error) {
	written := strings.Trim(string(text), " \n\"'")
	if *n, err = strconv.Atoi(written); err != nil {
		return fmt.Errorf("%q is not a whole number", written)
	}
	return nil
}

// explain records an error of the YAML library, without the excerpt that may show a secret.
func (d *document) explain(node ast.Node, err error) {
	placed, ok := errors.AsType[yaml.Error](err)
	if !ok || placed.GetToken() == nil {
		// A value's own parser knows no position, but it quotes the value.
		d.at(cmp.Or(quotedIn(node, err.Error()), node), err.Error())
		return
	}
	cause := placed.GetMessage()
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		cause = "expected " + describe(wrong.DstType)
	} else if wrong, ok := errors.AsType[*yaml.UnexpectedNodeTypeError](err); ok && wrong.Expected == ast.SequenceType {
		cause = "expected a list: put it in [ ], or start each item with a dash"
	} else if strings.HasPrefix(cause, "invalid header option") {
		cause = needsQuotes
	}
	d.mistakes = append(d.mistakes, mistake{placed.GetToken().Position.Line, cause})
}

func quotedIn(node ast.Node, message string) ast.Node {
	for _, kind := range []ast.NodeType{ast.StringType, ast.IntegerType, ast.FloatType, ast.BoolType} {
		for _, scalar := range within(kind, node) {
			if strings.Contains(message, strconv.Quote(scalar.GetToken().Value)) {
				return scalar
			}
		}
	}
	return nil
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.String:
		return "text"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Float64:
		return "a number"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "a whole number"
	}
	return "keys and values"
}

func (d *document) at(node ast.Node, cause string) {
	d.mistakes = append(d.mistakes, mistake{node.GetToken().Position.Line, cause})
}

// report records a mistake under a path of keys and list indexes. Its line is
// that of the last key on the path that the file has.
func (d *document) report(cause string, path ...string) {
	place, _ := d.find(path...)
	d.at(place, strings.Join(path, ".")+": "+cause)
}

// check reports the error, if any, of a section's own check. Such an error knows
// no position, but names keys from the outside in, and the line follows those.
func (d *document) check(err error, path ...string) {
	if err == nil {
		return
	}
	place, value := d.find(path...)
	for word := range strings.FieldsFuncSeq(err.Error(), func(r rune) bool { return strings.ContainsRune(` :,."`, r) }) {
		for _, node := range within(ast.MappingValueType, value) {
			if entry := node.(*ast.MappingValueNode); key(entry) == word {
				place, value = entry.Key, entry.Value
				break
			}
		}
	}
	d.at(place, strings.Join(path, ".")+": "+err.Error())
}

// find follows a path as far as the file goes. It returns the last key or item
// reached, and the value at the end of the path, or nil.
func (d *document) find(path ...string) (place, value ast.Node) {
	place, value = d.root, d.root
	for _, step := range path {
		if anchor, ok := value.(*ast.AnchorNode); ok {
			value = anchor.Value
		}
		parent := value
		value = nil
		switch parent := parent.(type) {
		case *ast.MappingNode:
			if i := slices.IndexFunc(parent.Values, func(entry *ast.MappingValueNode) bool { return key(entry) == step }); i >= 0 {
				place, value = parent.Values[i].Key, parent.Values[i].Value
			}
		case *ast.SequenceNode:
			if i, err := strconv.Atoi(step); err == nil && i < len(parent.Values) {
				place, value = parent.Values[i], parent.Values[i]
			}
		}
	}
	return place, value
}

func (d *document) err() error {
	slices.SortStableFunc(d.mistakes, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
	var all []error
	for _, m := range d.mistakes {
		all = append(all, fmt.Errorf("%s:%d: %s", d.path, m.line, m.cause))
	}
	return errors.Join(all...)
}
