//! The lexer of our small languages.
