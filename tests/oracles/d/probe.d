// Prints, while it is compiled for the host, the layout of each by-value parameter and result.
module probe;

import program;

string layout(T)()
{
    return "[" ~ number(T.sizeof) ~ "," ~ number(T.alignof) ~ offsets!T ~ "]";
}

string offsets(T)()
{
    string text;
    static if (is(T Base == enum))
        text = offsets!Base;
    else static if (is(T == struct) || is(T == union))
        static if (__traits(identifier, T) != "Pointer")
            static foreach (index; 0 .. T.tupleof.length)
                text ~= "," ~ number(T.tupleof[index].offsetof);
    return text;
}

string describe(string name)()
{
    mixin("alias function_ = " ~ name ~ ";");
    string text = "layout " ~ function_.mangleof;
    static if (is(typeof(function_) Parameters == __parameters))
        static foreach (index; 0 .. Parameters.length)
            if (isByValue([__traits(getParameterStorageClasses, function_, index)]))
                text ~= " " ~ layout!(Parameters[index]);
    static if (is(typeof(function_) Result == return) && !is(Result == void))
        if (isByValue([__traits(getFunctionAttributes, function_)]))
            text ~= " " ~ layout!Result;
    return text;
}

bool isByValue(string[] words)
{
    foreach (word; words)
        if (word == "ref" || word == "out" || word == "lazy")
            return false;
    return true;
}

string number(ulong value)
{
    return (value < 10 ? "" : number(value / 10)) ~ "0123456789"[value % 10];
}

static foreach (name; __traits(allMembers, program))
    static if (name[0] == 'A')
        pragma(msg, describe!name);
