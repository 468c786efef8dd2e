/** The tempos that a piece may have, in cycles a second. */
export const [SLOWEST_CPS, FASTEST_CPS] = [0.01, 50];
