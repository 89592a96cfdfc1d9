// The little of <type_traits> that the stand-ins need: the real header takes too long to parse.
#pragma once

namespace __abi_lsp {
template <bool, class T = int> struct enable {};
template <class T> struct enable<true, T> { typedef T type; };
template <bool condition, class T = int> using when = typename enable<condition, T>::type;
// Keeps a parameter out of template argument deduction.
template <class T> using same = typename enable<sizeof(T *) != 0, T>::type;
}
