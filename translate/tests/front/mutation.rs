//! Damaged programs: each must be built or refused with a reason, and never stop the compiler.

use crate::{build, effort};

const PROGRAM: &str = r#"
# define PICK( a , ... ) a ## 4 __VA_ARGS__
# if defined ( PICK ) && 2 > 1
typedef struct Node { int id ; union { float4 v ; uchar b [ 16 ] ; } ; struct Node * next ; } Node ;
# else
typedef int Node ;
# endif
enum Mode { A , B = 3 } ;
constant short TABLE [ ] [ 2 ] = { { 1 , 2 } , [ 2 ] = { B } } ; constant char * constant NAME = "name" ;
static inline Node step ( Node n , int by ) { n . v . xz += ( float2 ) ( by , 1.5f ) ; return n ; }
kernel void k ( global int * out , local float * shared , int n , image2d_t image , sampler_t sampler ) {
    Node first = { . id = n , . b = "ab" } , * p = & first ; PICK ( int , w = n ; ) bool done = false ;
again :
    for ( int i = 0 ; i < n && ! done ; i ++ ) {
        switch ( out [ i ] % 3 ) { case A : continue ; case 1 : w . lo <<= 2 ; default : * p = step ( * p , i ) ; }
        if ( sizeof ( Node ) > p -> b [ i ] ) goto again ; else if ( n ) break ; else done = ( { n -- ; } ) ;
    }
    do { shared [ n ] = read_imagef ( image , sampler , w . xy ) . x ; barrier ( 1 ) ; } while ( -- n ) ;
    * ( out + 1 ) = n ? TABLE [ n ] [ 1 ] : max ( w , 2 ) . s3 + ( ( int [ ] ) { 1 , 2 } ) [ n ] ; printf ( "%s" , NAME ) ;
}"#;

#[test]
fn damaged_programs_never_stop_the_compiler() {
    build(PROGRAM).unwrap().usage(0).unwrap();
    let spaced = PROGRAM.replace('\n', " \n ");
    let words: Vec<&str> = spaced.split(' ').filter(|word| !word.is_empty()).collect();
    let mut built = 0;
    for seed in 0..400 * effort() {
        let (mut random, mut damaged) = (fastrand::Rng::with_seed(seed), words.clone());
        for _ in 0..random.usize(1..=2) {
            let [at, from] = [(); 2].map(|()| random.usize(..damaged.len() - 4));
            match random.u8(..4) {
                0 => drop(damaged.drain(at..at + random.usize(1..4))),
                1 => damaged.insert(at, damaged[from]),
                2 => damaged.swap(at, from),
                _ => {
                    // A word for a word, or a sign for a sign, often leaves a program that parses.
                    let is_word = |word: &str| word.starts_with(char::is_alphanumeric);
                    damaged[at] =
                        damaged[from..].iter().find(|word| is_word(word) == is_word(damaged[at])).unwrap_or(&"0");
                }
            }
        }
        let source = damaged.join(" ");
        let outcome = build(&source)
            .and_then(|program| (0..program.signatures().len()).try_for_each(|k| program.usage(k).map(drop)));
        match outcome {
            Ok(()) => built += 1,
            Err(errors) => assert!(
                errors.log().contains("test.cl:") && !errors.log().contains("a bug"),
                "seed {seed}: {errors}\n{source}"
            ),
        }
    }
    assert!(built > 0);
}
