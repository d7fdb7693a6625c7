/* C++ names: a template, overloads and a namespace. */
template <typename T, int N> struct Fir {
    T taps[N];

    __attribute__((noinline, used)) T step(T input)
    {
        T sum = 0;
        for (int i = 0; i < N; i++)
            sum += taps[i] * input;
        return sum;
    }
};

namespace dsp
{
Fir<float, 8> lowpass;

__attribute__((noinline)) float scale(float x)
{
    return x * lowpass.taps[0];
}

__attribute__((noinline)) float scale(int x)
{
    return lowpass.taps[x & 7];
}
} // namespace dsp

extern "C" float run_filter(float input)
{
    return dsp::lowpass.step(dsp::scale(input) + dsp::scale(static_cast<int>(input)));
}
