# Linux's pseudo-terminals, by ioctl.
package Terminal;
use strict;
use warnings;
use Fcntl qw(O_NOCTTY O_NONBLOCK O_RDWR);
use POSIX ();

my ($TIOCSPTLCK, $TIOCGPTN, $TIOCSWINSZ) =
  (POSIX::uname())[4] =~ /^ppc/ ? (0x80045431, 0x40045430, 0x80087467) : (0x40045431, 0x80045430, 0x5414);
my $TIOCSCTTY = 0x540E;
my $IUTF8 = 0x4000;

# Gives the monitor's end and the command's, or nothing. The command's belongs to the effective user.
sub open_pair {
  my ($rows, $columns) = @_;
  sysopen my $master, '/dev/ptmx', O_RDWR | O_NOCTTY | O_NONBLOCK or return;
  my ($lock, $number) = (pack('i', 0), pack('i', 0));
  ioctl($master, $TIOCSPTLCK, $lock) && ioctl($master, $TIOCGPTN, $number) or return;
  sysopen my $slave, '/dev/pts/' . unpack('i', $number), O_RDWR | O_NOCTTY or return;
  chmod 0600, $slave;
  # So that a backspace takes back a whole character.
  my $modes = POSIX::Termios->new;
  $modes->getattr(fileno $slave);
  $modes->setiflag($modes->getiflag | $IUTF8);
  $modes->setattr(fileno $slave, POSIX::TCSANOW());
  resize($master, $rows, $columns);
  return ($master, $slave);
}

# The kernel sends SIGWINCH if the size is new.
sub resize {
  my ($master, $rows, $columns) = @_;
  my $size = pack 'S4', $rows, $columns, 0, 0;
  ioctl $master, $TIOCSWINSZ, $size;
}

# For a process that has just called `setsid`.
sub control { return ioctl $_[0], $TIOCSCTTY, 0 }

1;
