//! Tells an LLVM tool's `-o` from its other arguments.

pub(crate) struct Arguments<'a> {
    /// The value of each `-o`.
    pub outputs: Vec<&'a str>,
    pub others: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    pub fn split(words: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut outputs, mut others) = (Vec::new(), Vec::new());
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match (word, word.split_once('=')) {
                ("-o" | "--o", _) => outputs.push(words.next().unwrap_or_default()),
                (_, Some(("-o" | "--o", output))) => outputs.push(output),
                _ => others.push(word),
            }
        }
        Self { outputs, others }
    }
}
