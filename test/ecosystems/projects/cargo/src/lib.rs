#![allow(unused_variables)]

pub fn add(a: i32, b: i32) -> i32 { return 0; }

pub fn one() -> i32 { return 1; }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3, "a brace in a string: }}");
    }

    #[test]
    fn is_one() {
        assert_eq!(one(), 1);
    }
}
