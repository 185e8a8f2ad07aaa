/// Turns offsets in a text, given in rising order, into line numbers.
pub(super) struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    /// The line of the first character at or after `offset` that ends no line.
    pub fn line_at(&mut self, offset: usize) -> usize {
        while let Some(&byte) = self.text.get(self.offset) {
            if self.offset >= offset && !matches!(byte, b'\r' | b'\n') {
                break;
            }
            self.offset += 1;
            let is_lone_return = byte == b'\r' && self.text.get(self.offset) != Some(&b'\n');
            self.line += usize::from(byte == b'\n' || is_lone_return);
        }
        self.line
    }
}
