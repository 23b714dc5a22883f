package dataset

// Pipes keeps a temporary copy of each pipe that is opened, so that it can be read again. The zero value is ready for use.
type Pipes struct {
	copies map[string]*input // by path
	held   resources
}

// open returns what first gives for path or, if that is a pipe and p is not nil, the copy of it.
func (p *Pipes) open(path string, first func(path string) (*input, error)) (*input, error) {
	if p == nil {
		return first(path)
	}
	if in, ok := p.copies[path]; ok {
		return fileInput(in.file, in.size), nil
	}
	in, err := first(path)
	if err != nil || !in.live {
		return in, err
	}
	if err := p.held.spool(in); err != nil {
		return nil, err
	}
	if p.copies == nil {
		p.copies = map[string]*input{}
	}
	p.copies[path] = in
	return fileInput(in.file, in.size), nil
}

// Close drops the copies.
func (p *Pipes) Close() error { return p.held.release() }
