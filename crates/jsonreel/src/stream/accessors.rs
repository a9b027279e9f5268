//! What the blocking and the async reader have in common.

/// Gives a reader, which has a `source` and a `parser`, the calls that read no input.
macro_rules! accessors {
    ($reader:ident) => {
        impl<R> $reader<R> {
            /// Says what [`next_match`](Self::next_match) is to look for, from where the reader
            /// stands. [`each_value`](Self::each_value) and the iterators that the reader turns
            /// into then give those matches too. Calls such as `next_value` still take what is next.
            pub fn select(&mut self, selection: impl Into<crate::Selection>) {
                self.parser.select(selection);
            }

            /// The position just after the last event or value.
            pub fn position(&self) -> crate::Position {
                self.parser.position()
            }

            /// How many containers have been entered and not left.
            pub fn depth(&self) -> usize {
                self.parser.depth()
            }

            /// The byte offsets of the last event or value.
            pub fn span(&self) -> std::ops::Range<u64> {
                self.parser.span()
            }

            /// The exact text of the event or value that the last call returned.
            #[inline]
            pub fn source(&self) -> &str {
                self.parser.source()
            }

            /// The source.
            pub fn get_ref(&self) -> &R {
                &self.source
            }

            /// The source, for instance to write a reply to a socket.
            pub fn get_mut(&mut self) -> &mut R {
                &mut self.source
            }

            /// Gives the source back. Input that was read ahead is dropped.
            pub fn into_inner(self) -> R {
                self.source
            }
        }
    };
}

pub(super) use accessors;
