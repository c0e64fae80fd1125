-- Five readings of a qubit. Its noise is skewed, so two ones are enough to decide 1.
library ieee;
use ieee.std_logic_1164.all;

entity readout_bench is
end entity;

architecture bench of readout_bench is
  signal clk, rst, reading, done, state : std_logic := '0';
begin
  controller : entity work.ballot port map (
    clk => clk, rst => rst, obs_valid => '1', obs_data => reading, done => done, diagnosis => state
  );

  process
    constant readings : std_logic_vector(1 to 5) := "10010";
    procedure tick is
    begin
      clk <= '0', '1' after 5 ns;
      wait for 10 ns;
    end procedure;
  begin
    rst <= '1';
    tick;
    rst <= '0';
    for number in readings'range loop
      reading <= readings(number);
      tick;
    end loop;
    assert done = '1' severity failure;
    report "decided " & std_logic'image(state);
    wait;
  end process;
end architecture;
